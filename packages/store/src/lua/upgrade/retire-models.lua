#!lua flags=allow-oom
-- Deletes a task type's models, which this release cannot read. The latest version's number and the log of changes stay.
-- A rollback's hold stays too, and its model is to be fitted again to the runs that it had seen.
-- @key models
-- @key heldModels
-- @arg task
-- @include guard

local heldVersion = redis.call('HGET', heldModels, task)
local summary = heldVersion and redis.call('HGET', models, 'summary:' .. heldVersion)
if summary then redis.call('HSET', models, 'refitThrough', string.match(summary, '"trainedThroughOrdinal":(%d+)')) end

local KEPT = { latest = true, changes = true, verdict = true, refitThrough = true }
for _, field in ipairs(redis.call('HKEYS', models)) do
  if not KEPT[field] then redis.call('HDEL', models, field) end
end
