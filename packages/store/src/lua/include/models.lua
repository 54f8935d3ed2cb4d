-- @key models  One task type's.

local KEPT_CHANGES = 50

-- Adds a line of JSON to the bounded log of model changes.
local function logChange(change)
  local lines = {}
  for line in string.gmatch(redis.call('HGET', models, 'changes') or '', '[^\n]+') do lines[#lines + 1] = line end
  lines[#lines + 1] = change
  redis.call('HSET', models, 'changes', table.concat(lines, '\n', math.max(1, #lines - KEPT_CHANGES + 1)))
end

-- A version is still stored for a moment after it has fallen out of the kept ones, so the numbers decide.
local function keptRange(keptVersions)
  local latest = tonumber(redis.call('HGET', models, 'latest') or 0)
  return latest - keptVersions + 1, latest
end
