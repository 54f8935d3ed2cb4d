#!lua
-- Notes a succeeded run of an OpenLineage job.
-- @key jobRuns
-- @arg id
-- @arg maxRuns
-- @arg lifetimeMs
-- @include guard
if redis.call('SCARD', jobRuns) < tonumber(maxRuns) then redis.call('SADD', jobRuns, id) end
redis.call('PEXPIRE', jobRuns, lifetimeMs)
