#!lua
-- Records that one workflow's waiting jobs were resized. A job's resizes are lines of a time, a tab and JSON.
-- @include guard
-- @include decisions
-- @key decisions
-- @arg nowMs
-- @arg keptResizes
-- @arg resizeCount
-- Then an id and JSON for each resize, and then what addDecisions takes.

for _ = 1, tonumber(resizeCount) do
  local id, resize = takeMany(2)
  local lines = {}
  for line in string.gmatch(redis.call('HGET', decisions, 'resizes:' .. id) or '', '[^\n]+') do lines[#lines + 1] = line end
  if string.match(lines[#lines] or '', '\t(.*)') ~= resize then
    lines[#lines + 1] = nowMs .. '\t' .. resize
    redis.call('HSET', decisions, 'resizes:' .. id, table.concat(lines, '\n', math.max(1, #lines - keptResizes + 1)))
  end
end
addDecisions()
