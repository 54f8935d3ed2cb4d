#!lua flags=allow-oom
-- Adds to the bounded list of gaps.
-- @key gaps
-- @arg gap
local KEPT_GAPS = 100

redis.call('LPUSH', gaps, gap)
redis.call('LTRIM', gaps, 0, KEPT_GAPS - 1)
