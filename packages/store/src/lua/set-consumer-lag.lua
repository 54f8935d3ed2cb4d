#!lua flags=allow-oom
-- Records how many messages wait in partitions. Values are "LAG SECONDS", so that a partition which nobody reads any
-- more drops out.
-- @key consumerLag
-- Then for each partition: its name and its lag.
-- @include guard

local LIFETIME_SECONDS = 60

local now = redis.call('TIME')[1]
while hasMore() do redis.call('HSET', consumerLag, take(), take() .. ' ' .. now) end
local lags = redis.call('HGETALL', consumerLag)
for at = 1, #lags, 2 do
  if now - string.match(lags[at + 1], '%d+$') > LIFETIME_SECONDS then redis.call('HDEL', consumerLag, lags[at]) end
end
redis.call('EXPIRE', consumerLag, LIFETIME_SECONDS)
