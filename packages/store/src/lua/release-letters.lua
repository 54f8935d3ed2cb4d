#!lua flags=allow-oom
-- Lets go of copies that the rejected topic has taken, unless another collector has done so.
-- @key heldLetters
-- @arg letters
-- @include guard
if redis.call('LINDEX', heldLetters, 0) == letters then
  redis.call('LPOP', heldLetters)
  redis.call('HINCRBY', state, 'heldLetterBytes', -#letters)
end
