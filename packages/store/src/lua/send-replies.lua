#!lua flags=allow-oom
-- Writes RPC replies. A key of the wrong type spoils only its own, and a list that nobody reads neither grows nor stays
-- for ever.
-- @arg maxReplies
-- Then for each list: its key, the number of its replies, and those.

local LIFETIME_SECONDS = 60

-- A caller gives up when its connection is lost, so its reply need not outlast a restart or a failover.
redis.set_repl(redis.REPL_NONE)

while hasMore() do
  local list = takeKey()
  local length = redis.pcall('LPUSH', list, takeMany(tonumber(take())))
  if type(length) == 'number' then
    redis.call('EXPIRE', list, LIFETIME_SECONDS)
    if length > tonumber(maxReplies) then redis.call('LTRIM', list, 0, maxReplies - 1) end
  end
end
