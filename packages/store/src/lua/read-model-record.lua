#!lua flags=allow-oom
-- What an operator sees of a task type's models.
-- @key heldModels
-- @key pendingTraining
-- @key activeTraining
-- @arg task
-- @arg keptVersions
--
-- Returns { { serving version, verdict, changes }, 1 if held, trainings due or under way, the kept summaries }.
-- @include guard
-- @include models

local kept, oldest, latest = {}, keptRange(keptVersions)
for version = oldest, latest do kept[#kept + 1] = redis.call('HGET', models, 'summary:' .. version) or nil end
return {
  redis.call('HMGET', models, 'serving', 'verdict', 'changes'),
  redis.call('HEXISTS', heldModels, task),
  redis.call('HEXISTS', pendingTraining, task) + redis.call('HEXISTS', activeTraining, task),
  kept,
}
