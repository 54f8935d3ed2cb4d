#!lua flags=allow-oom
-- Changes some settings of the guard rails at once. Advice can be switched off even when Redis is full.
-- @include guard
-- @key guardRails
-- Then a field and a value for each setting. An empty value deletes it.

while hasMore() do
  local field, value = takeMany(2)
  if value == '' then redis.call('HDEL', guardRails, field) else redis.call('HSET', guardRails, field, value) end
end
