#!lua
-- Keeps copies of rejected messages until the rejected topic takes them. Returns 0 if there is no room.
-- @key heldLetters
-- @arg letters
-- @arg maxBytes
-- @include guard
local heldBytes = redis.call('EXISTS', heldLetters) == 1 and tonumber(redis.call('HGET', state, 'heldLetterBytes')) or 0
if heldBytes + #letters > tonumber(maxBytes) then return 0 end
redis.call('HSET', state, 'heldLetterBytes', heldBytes + #letters)
redis.call('RPUSH', heldLetters, letters)
return 1
