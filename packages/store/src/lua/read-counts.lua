#!lua flags=allow-oom
-- A shard's totals. They are read in one step, because work moves between the inbox and the trainer, and separate reads
-- could miss it in both.
-- @key taskTypes
-- @key pendingTraining
-- @key activeTraining
-- @include guard

local function total(name) return tonumber(redis.call('HGET', state, name) or 0) end
return {
  total('accepted'),
  total('duplicates'),
  total('rejected'),
  total('appended') - total('folded'),
  total('lastEventAtMs'),
  redis.call('SCARD', taskTypes),
  redis.call('HLEN', pendingTraining),
  redis.call('HLEN', activeTraining),
  total('setAside'),
}
