#!lua flags=allow-oom
-- Renews a collector's lease, and brings it to its fair share of the shards: it gives up those beyond that, or takes
-- free ones. Nothing is taken from a live collector. This only saves wasted work: commits are fenced by themselves.
--
-- @key collectors
-- @key foldOwners
-- @arg collector
-- @arg leaseMs    0 for a collector that leaves.
--
-- Returns the collector's shards.
-- @include guard

if leaseMs == '0' then
  redis.call('ZREM', collectors, collector)
  return {}
end

local time = redis.call('TIME')
local nowMs = time[1] * 1000 + math.floor(time[2] / 1000)
local leaseEndMs = nowMs + leaseMs

-- When the caller's own lease has run out too, it is Redis that was away, so the others get time to come back.
if tonumber(redis.call('ZSCORE', collectors, collector) or nowMs) < nowMs then
  for _, each in ipairs(redis.call('ZRANGE', collectors, 0, -1)) do redis.call('ZADD', collectors, leaseEndMs, each) end
end
redis.call('ZADD', collectors, leaseEndMs, collector)
redis.call('ZREMRANGEBYSCORE', collectors, '-inf', nowMs)

local live, isLive, rank = redis.call('ZRANGE', collectors, 0, -1), {}, 0
for _, each in ipairs(live) do
  isLive[each] = true
  if each < collector then rank = rank + 1 end
end
local share = math.floor(shardCount / #live) + (rank < shardCount % #live and 1 or 0)

local own, free = {}, {}
for shard = 0, shardCount - 1 do
  local owner = redis.call('HGET', foldOwners, shard)
  if owner == collector then
    own[#own + 1] = shard
  elseif not isLive[owner] then
    free[#free + 1] = shard
  end
end
while #own > share do redis.call('HDEL', foldOwners, table.remove(own)) end
while #own < share and #free > 0 do
  own[#own + 1] = table.remove(free, 1)
  redis.call('HSET', foldOwners, own[#own], collector)
end
return own
