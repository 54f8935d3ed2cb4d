#!lua flags=allow-oom
-- Moves a key to its shard, unless that has been done. A set of finished ids takes its horizon along.
-- @key from
-- @key to
-- @key oldHorizons
-- @key horizons
-- @include guard

if redis.call('EXISTS', from) == 0 then return end
redis.call('RENAME', from, to)
local horizon = redis.call('HGET', oldHorizons, from)
if horizon then redis.call('HSET', horizons, to, horizon) end
