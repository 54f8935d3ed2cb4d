-- @key lineageHalves
-- @key lineageWaiting
-- @key lineagePaired

-- The field that holds a run id's halves, and the two in which format 1 kept its start and its end.
local function fieldsOf(id) return 'halves:' .. id, 'start:' .. id, 'end:' .. id end

-- Forgets runs with all their halves, and returns how many.
local function drop(runs, ids)
  for _, id in ipairs(ids) do
    redis.call('ZREM', runs, id)
    redis.call('HDEL', lineageHalves, fieldsOf(id))
  end
  return #ids
end
