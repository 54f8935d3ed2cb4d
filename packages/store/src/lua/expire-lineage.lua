#!lua flags=allow-oom
-- Forgets some of the OpenLineage runs that were last heard of before a time. Returns how many were never paired.
-- @arg beforeMs
-- @include guard
-- @include lineage

local EXPIRED_PER_CALL = 1000

local function expire(runs)
  return drop(runs, redis.call('ZRANGE', runs, '-inf', beforeMs, 'BYSCORE', 'LIMIT', 0, EXPIRED_PER_CALL))
end
expire(lineagePaired)
return expire(lineageWaiting)
