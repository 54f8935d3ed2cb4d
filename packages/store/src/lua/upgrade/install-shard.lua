#!lua
-- Gives a shard its first checkpoint and all that goes with it, unless it has one.
-- @key head
-- @key positions
-- @key summaries
-- @key summaryChanges
-- Then any number of parts: the name of one of the functions below, followed by what that takes.
--
-- Returns 0, with nothing written, if the draft is not whole.
-- @include guard
-- @include checkpoint
-- @include inbox
-- @include training

if redis.call('EXISTS', head) == 1 then
  redis.call('UNLINK', draft)
  return 1
end
if not adoptDraft() then return 0 end
redis.call('SET', head, position)
redis.call('XADD', summaryChanges, position, 'tasks', '')

local parts = {}
function parts.position() redis.call('HSET', positions, takeMany(2)) end
function parts.notices() append(takeMany(2)) end
function parts.summary() redis.call('HSET', summaries, takeMany(2)) end
function parts.train() requestTraining(takeMany(3)) end
while hasMore() do parts[take()]() end
return 1
