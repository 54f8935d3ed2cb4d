#!lua flags=allow-oom
-- Changes some settings of the guard rails at once. Advice can be switched off even when Redis is full.
-- @include guard
-- @key guardRails
-- Then a field and a value for each setting. An empty value deletes it.

while hasMore() do
  local field, value = takeMany(2)
  if value == '' then redis.call('HDEL', guardRails, field) else redis.call('HSET', guardRails, field, value) end
end

-- Always later than the last change, even if a failover has set the clock back.
local seconds, microseconds = unpack(redis.call('TIME'))
local nowMs = 1000 * seconds + math.floor(microseconds / 1000)
local lastMs = redis.call('HGET', guardRails, 'changedAtMs') or 0
redis.call('HSET', guardRails, 'changedAtMs', string.format('%d', math.max(nowMs, lastMs + 1)))
