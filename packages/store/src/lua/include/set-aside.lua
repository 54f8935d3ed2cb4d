-- @key state
-- @key setAside

local MAX_SET_ASIDE_BYTES = 8 * 1024 * 1024

-- Takes back an event's acceptance, and keeps the event. The oldest that are kept make room.
local function setEventAside()
  local ids, id, event = takeKey(), takeMany(2)
  redis.call('ZREM', ids, id)
  redis.call('HINCRBY', state, 'accepted', -1)
  redis.call('HINCRBY', state, 'setAside', 1)
  redis.call('RPUSH', setAside, event)
  local bytes = redis.call('HINCRBY', state, 'setAsideBytes', #event)
  while bytes > MAX_SET_ASIDE_BYTES do
    bytes = redis.call('HINCRBY', state, 'setAsideBytes', -#redis.call('LPOP', setAside))
  end
end
