#!lua flags=allow-oom
-- Puts back a copy of the guard rails, unless the stored ones are as new.
-- @include guard
-- @key guardRails
-- @arg changedAtMs
-- Then each field of the copy, and its value.

if tonumber(redis.call('HGET', guardRails, 'changedAtMs') or 0) >= tonumber(changedAtMs) then return end
redis.call('DEL', guardRails)
while hasMore() do redis.call('HSET', guardRails, takeMany(2)) end
