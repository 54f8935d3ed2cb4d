-- @key state

local QUIET_MS = 300
local MAX_BACKLOG_WAIT_MS = 20000

local time = redis.call('TIME')
local nowMs = time[1] * 1000 + math.floor(time[2] / 1000)

-- A backlog is trained once the shard has stopped taking events, or its model would be out of date when it is done.
-- A shard that is never quiet takes its backlogs after a while all the same.
local function takesBacklog()
  local lastEventAtMs, inboxBytes, sinceMs = unpack(redis.call('HMGET', state, 'lastEventAtMs', 'inboxBytes', 'backlogSinceMs'))
  local isQuiet = tonumber(inboxBytes or 0) == 0 and math.abs(nowMs - (lastEventAtMs or 0)) > QUIET_MS
  return isQuiet or nowMs - (sinceMs or nowMs) > MAX_BACKLOG_WAIT_MS
end
