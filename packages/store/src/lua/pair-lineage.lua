#!lua
-- Adds a start or an end to those of an OpenLineage run id, unless it is there already.
-- @arg id
-- @arg half   One line of JSON, which begins with its status.
-- @arg nowMs
--
-- Returns { the run id's halves as lines, in the order in which they came; how many older runs had to make room }.
-- @include guard
-- @include lineage

local MAX_WAITING_RUNS = 100000
-- A paired run is kept for a message that is read again, a further end, or a second attempt.
local MAX_PAIRED_RUNS = 20000
-- A sensor sends a start each time it polls. The first halves and the latest are the ones that matter.
local MAX_HALVES, FIRST_HALVES = 64, 16
local START = '{"status":"running"'

local halves, isNew = {}, true
for _, lines in ipairs(redis.call('HMGET', lineageHalves, fieldsOf(id))) do
  for line in string.gmatch(lines or '', '[^\n]+') do
    halves[#halves + 1] = line
    isNew = isNew and line ~= half
  end
end
if isNew then halves[#halves + 1] = half end
if #halves > MAX_HALVES then table.remove(halves, FIRST_HALVES + 1) end

local starts = 0
for _, line in ipairs(halves) do
  if string.sub(line, 1, #START) == START then starts = starts + 1 end
end
local lines = table.concat(halves, '\n')
local field = fieldsOf(id)
redis.call('HDEL', lineageHalves, fieldsOf(id))
redis.call('HSET', lineageHalves, field, lines)
if starts > 0 and starts < #halves then
  redis.call('ZREM', lineageWaiting, id)
  redis.call('ZADD', lineagePaired, nowMs, id)
else
  redis.call('ZADD', lineageWaiting, nowMs, id)
end

drop(lineagePaired, redis.call('ZRANGE', lineagePaired, 0, -MAX_PAIRED_RUNS - 1))
return { lines, drop(lineageWaiting, redis.call('ZRANGE', lineageWaiting, 0, -MAX_WAITING_RUNS - 1)) }
