-- Comes first in every script: gives its keys and its arguments one by one.
local keysTaken, taken = 0, 0

local function takeKey()
  keysTaken = keysTaken + 1
  return KEYS[keysTaken]
end

local function take()
  taken = taken + 1
  return ARGV[taken]
end

-- The next `count` arguments, to end a call's own with.
local function takeMany(count)
  taken = taken + count
  return unpack(ARGV, taken - count + 1, taken)
end

local function hasMore()
  return taken < #ARGV
end
