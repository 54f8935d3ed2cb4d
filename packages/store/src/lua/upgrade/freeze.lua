#!lua flags=allow-oom
-- Marks a shard as being upgraded, unless it has been. From here on, services of earlier releases write nothing to it.
-- @key state
-- @arg format
-- @arg shardCount

if tonumber(redis.call('HGET', state, 'format') or 0) < tonumber(format) then
  redis.call('HSET', state, 'format', format, 'shards', shardCount)
end
