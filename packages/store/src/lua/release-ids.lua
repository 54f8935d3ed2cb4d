#!lua flags=allow-oom
-- Stops counting ids as repeats.
-- @key finishedIds
-- Then the ids' digests.
-- @include guard
redis.call('ZREM', finishedIds, takeMany(#ARGV - taken))
