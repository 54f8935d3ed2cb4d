#!lua flags=allow-oom
-- Adds to the list of rejects. Beyond the latest few of a kind, a reject only adds to the count of the newest.
-- Each line starts with its kind and its count, which spares this script from decoding users' text.
-- @key rejects
-- @arg keptPerKind
-- @arg keptRejects
-- Then the lines, oldest first.

redis.call('LPUSH', rejects, takeMany(#ARGV - taken))
local kept, newest, seen = {}, {}, {}
for _, line in ipairs(redis.call('LRANGE', rejects, 0, -1)) do
  local kind, count = string.match(line, '^{"kind":"(%x+)","count":(%d+)')
  kind = kind or line
  seen[kind] = (seen[kind] or 0) + 1
  if count and newest[kind] and seen[kind] > tonumber(keptPerKind) then
    local add = function(own) return string.format('"count":%d', own + count) end
    kept[newest[kind]] = string.gsub(kept[newest[kind]], '"count":(%d+)', add, 1)
  elseif #kept < tonumber(keptRejects) then
    kept[#kept + 1] = line
    newest[kind] = newest[kind] or #kept
  end
end
redis.call('DEL', rejects)
redis.call('RPUSH', rejects, unpack(kept))
