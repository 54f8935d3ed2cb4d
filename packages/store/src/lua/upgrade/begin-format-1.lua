#!lua
-- Marks format 1 data as being upgraded. From here on, services of release 0.1 write nothing.
-- @key oldState
-- @key state     The first shard's, which takes over the totals.
-- @arg format
-- @arg newFormat
-- @arg shardCount

if redis.call('HGET', oldState, 'format') ~= '1' then return end
if redis.call('EXISTS', state) == 1 then
  return redis.error_reply('ERR this Redis holds data of format 1 beside data of a later format')
end
redis.call('HSET', oldState, 'format', newFormat, 'upgradingFrom', 1)
redis.call('HSET', state, 'format', format, 'shards', shardCount)
for _, total in ipairs({ 'accepted', 'duplicates', 'rejected', 'lastEventAtMs' }) do
  redis.call('HSET', state, total, redis.call('HGET', oldState, total) or 0)
end
