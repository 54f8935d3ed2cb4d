-- Ends the script if the shard's data is not what the caller takes it for. In a rolling upgrade, an older service must
-- leave newer data alone.
-- @key state
-- @arg format
-- @arg shardCount
local layout = redis.call('HMGET', state, 'format', 'shards')
if not layout[1] then
  redis.call('HSET', state, 'format', format, 'shards', shardCount)
elseif tonumber(layout[1]) > tonumber(format) then
  return redis.error_reply('ERR the data has format ' .. layout[1] .. ', from a newer Runcast')
elseif tonumber(layout[1]) < tonumber(format) then
  return redis.error_reply('ERR the data has format ' .. layout[1] .. ', from an older Runcast; restart to convert it')
elseif layout[2] ~= shardCount then
  return redis.error_reply('ERR the data has ' .. layout[2] .. ' shards, and this service has ' .. shardCount)
end
