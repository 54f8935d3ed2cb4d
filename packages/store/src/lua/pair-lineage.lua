#!lua
-- Stores one half of an OpenLineage run.
-- @arg id
-- @arg kind   "start:" or "end:".
-- @arg half   JSON with a `timeMs`, by which the earlier of two repeats is told.
-- @arg nowMs
--
-- Returns { the start, the end, how many older runs had to make room }.
-- @include guard
-- @include lineage

local MAX_WAITING_RUNS = 100000
-- A paired run is kept only so that a message that is read again gives the same event.
local MAX_PAIRED_RUNS = 20000

local function timeOf(text) return tonumber(string.match(text, '"timeMs":(-?%d+)')) end

if not redis.call('ZSCORE', lineagePaired, id) then
  local kept = redis.call('HGET', lineageHalves, kind .. id)
  if not kept or timeOf(half) < timeOf(kept) then redis.call('HSET', lineageHalves, kind .. id, half) end
end
local halves = redis.call('HMGET', lineageHalves, 'start:' .. id, 'end:' .. id)
if halves[1] and halves[2] then
  redis.call('ZREM', lineageWaiting, id)
  redis.call('ZADD', lineagePaired, nowMs, id)
else
  redis.call('ZADD', lineageWaiting, nowMs, id)
end

drop(lineagePaired, redis.call('ZRANGE', lineagePaired, 0, -MAX_PAIRED_RUNS - 1))
return { halves[1], halves[2], drop(lineageWaiting, redis.call('ZRANGE', lineageWaiting, 0, -MAX_WAITING_RUNS - 1)) }
