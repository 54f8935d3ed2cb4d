#!lua flags=allow-oom
-- Adds to the total of rejected events.
-- @arg count
-- @include guard
redis.call('HINCRBY', state, 'rejected', count)
