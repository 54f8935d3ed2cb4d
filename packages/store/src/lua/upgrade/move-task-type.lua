#!lua flags=allow-oom
-- Moves a task type's histories, its models and its hold to its shard, unless that has been done.
-- @key oldTaskTypes
-- @key oldHeldModels
-- @key taskTypes
-- @key heldModels
-- @key runCounts
-- @arg task
-- Then the old and the new key of: its succeeded runs, its other runs, and its models.
-- @include guard

if redis.call('SMOVE', oldTaskTypes, taskTypes, task) == 0 then return end

local function move(from, to)
  if redis.call('EXISTS', from) == 1 then redis.call('RENAME', from, to) end
  return to
end
for _ = 1, 2 do
  local history = move(takeKey(), takeKey())
  redis.call('HSET', runCounts, history, redis.call('ZCARD', history))
end
move(takeKey(), takeKey())

local heldVersion = redis.call('HGET', oldHeldModels, task)
if heldVersion then redis.call('HSET', heldModels, task, heldVersion) end
