-- @key state
-- @key inbox

-- Gives `count` notices, one a line, their place in the shard's order. Returns how many there have been.
local function append(lines, count)
  redis.call('XADD', inbox, '*', 'notices', lines)
  redis.call('HINCRBY', state, 'inboxBytes', #lines)
  return redis.call('HINCRBY', state, 'appended', count)
end
