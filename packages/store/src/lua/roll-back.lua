#!lua flags=allow-oom
-- Serves a kept version, voids any training under way, and holds off training.
-- @key heldModels
-- @arg task
-- @arg version
-- @arg keptVersions
-- @arg change        The line for the log of changes.
-- @arg notice
--
-- Returns the number of notices appended so far, or nothing if the version is no longer kept.
-- @include guard
-- @include inbox
-- @include training
-- @include models

if tonumber(version) < keptRange(keptVersions) or redis.call('HEXISTS', models, 'model:' .. version) == 0 then return nil end
cancelTraining(task)
redis.call('HSET', heldModels, task, version)
redis.call('HSET', models, 'serving', version)
logChange(change)
return append(notice, 1)
