#!lua flags=allow-oom
-- Replaces runs that follow each other in a history by one pack, unless any has come or gone since they were read.
-- @key history
-- @arg first   Members.
-- @arg last
-- @arg count
-- @arg timeMs  Of the first.
-- @arg pack
-- @include guard

local from, to = redis.call('ZRANK', history, first), redis.call('ZRANK', history, last)
if from and to and to - from + 1 == tonumber(count) then
  redis.call('ZREMRANGEBYRANK', history, from, to)
  redis.call('ZADD', history, timeMs, pack)
end
