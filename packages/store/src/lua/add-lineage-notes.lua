#!lua
-- Adds texts to expiring sets. One key and one text follow for each.
-- @arg maxTexts
-- @arg lifetimeMs
-- @include guard
while hasMore() do
  local notes, text = takeKey(), take()
  if redis.call('SCARD', notes) < tonumber(maxTexts) then redis.call('SADD', notes, text) end
  redis.call('PEXPIRE', notes, lifetimeMs)
end
