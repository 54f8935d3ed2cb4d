-- @key lineageHalves
-- @key lineageWaiting
-- @key lineagePaired

-- Forgets runs with both their halves, and returns how many.
local function drop(runs, ids)
  for _, id in ipairs(ids) do
    redis.call('ZREM', runs, id)
    redis.call('HDEL', lineageHalves, 'start:' .. id, 'end:' .. id)
  end
  return #ids
end
