#!lua flags=allow-oom
-- A page of a history, from its oldest member on or from its newest back. It ends once it has enough runs or bytes.
--
-- @key history
-- @arg after     The last member of the page before, or nothing. Ranks would not do, since runs come and go in between.
-- @arg step      1 or -1.
-- @arg maxRuns
-- @arg maxBytes
--
-- Returns { 1 if `after` was found, 1 if more follows, { member, time, member, time, ... } }.
-- Where `after` is gone, the page is the first one.
-- @include guard
-- @include history

local found = redis.call('ZRANK', history, after)
local rank = found and found + step or math.min(step, 0)
local page, runs, bytes = {}, 0, 0
while runs < tonumber(maxRuns) and bytes < tonumber(maxBytes) do
  local member, time = unpack(redis.call('ZRANGE', history, rank, rank, 'WITHSCORES'))
  if not member then return { found and 1 or 0, 0, page } end
  page[#page + 1] = member
  page[#page + 1] = time
  runs, bytes, rank = runs + runsIn(member), bytes + #member, rank + step
end
return { found and 1 or 0, 1, page }
