-- @key state
-- @key checkpoint
-- @key draft
-- @arg position  Of the last commit that the draft holds.
-- @arg pages     How many it should have.
-- @arg bytes     Its size before compression.

-- Makes the draft the checkpoint. False if Redis has lost part of it.
local function adoptDraft()
  if redis.call('LLEN', draft) ~= tonumber(pages) then return false end
  redis.call('UNLINK', checkpoint)
  redis.call('RENAME', draft, checkpoint)
  redis.call('PERSIST', checkpoint)
  redis.call('HSET', state, 'checkpoint', position, 'checkpointBytes', bytes, 'journalBytes', 0)
  return true
end
