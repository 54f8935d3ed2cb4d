#!lua
-- Swaps a finished draft in and trims the journal, unless the journal has moved on meanwhile.
-- @key head
-- @key journal
-- @include guard
-- @include checkpoint

-- A replica that is only slightly behind need not start over.
local KEPT_COMMITS = 16

if redis.call('GET', head) == position and adoptDraft() then
  redis.call('XTRIM', journal, 'MAXLEN', KEPT_COMMITS)
else
  redis.call('UNLINK', draft)
end
