#!lua flags=allow-oom
-- Ends the upgrade. Of the old state, only the format stays.
-- @key oldState
-- @include guard
redis.call('DEL', oldState)
redis.call('HSET', oldState, 'format', format)
