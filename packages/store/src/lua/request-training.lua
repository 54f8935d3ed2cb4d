#!lua
-- Makes a task type's training due, and ends a rollback's hold.
-- @key heldModels
-- @arg task
-- @arg reason
-- @arg request
-- @include guard
-- @include training
redis.call('HDEL', heldModels, task)
requestTraining(task, reason, request)
