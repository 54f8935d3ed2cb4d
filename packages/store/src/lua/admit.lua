#!lua
-- Drops repeats, appends the other events to the inbox, and records how far their source has been read.
--
-- @key positions
-- @key horizons
-- @arg source          Empty for events that have no position.
-- @arg from            The shard must hold everything before this.
-- @arg to
-- @arg stopAtRefusal   "1" leaves the position where it is if an event is refused.
-- @arg nowMs
-- @arg idsPerWorkflow
-- @arg notices         The events' notices, one a line.
-- Then for each workflow: the keys of its finished and its started ids, and the number of its events.
-- And for each event: its id's digest, its time, and its flags ("q" if queued, "s" for a start, "c" if counted already).
-- With the flag "e" (seen by its engine) or "b" (by its batch system), the digest of its batch job follows.
--
-- An id goes from queued to started to finished. A step is a repeat once it, or a later one, has been taken.
-- Queued ids are kept among the started ones, behind a mark. So is the side that has reported each batch job.
--
-- Returns "misplaced" with nothing written, or else
-- { "stored", notices appended so far, a verdict for each event, 1 if the shard had been past `from` }.
-- @include guard
-- @include inbox

local ACCEPTED, DUPLICATE, TOO_OLD = 0, 1, 2
local STARTED_IDS_PER_WORKFLOW = 200000
-- The excess is larger than this only after the limit was lowered, and then it goes a little at a time.
local MAX_IDS_LET_GO = 2000

local position = source == '' and 0 or tonumber(redis.call('HGET', positions, source) or 0)
from, to = tonumber(from), tonumber(to)
if position < from then return { 'misplaced' } end
local isReread = position > from

local function letOldestGo(finishedIds)
  local excess = math.min(redis.call('ZCARD', finishedIds) - idsPerWorkflow, MAX_IDS_LET_GO)
  if excess <= 0 then return end
  redis.call('HSET', horizons, finishedIds, redis.call('ZRANGE', finishedIds, excess - 1, excess - 1, 'WITHSCORES')[2])
  redis.call('ZREMRANGEBYRANK', finishedIds, 0, excess - 1)
end

local verdicts, accepted, duplicates, isAnyRefused = {}, 0, 0, false
while hasMore() do
  local finishedIds, startedIds = takeKey(), takeKey()
  local horizon = tonumber(redis.call('HGET', horizons, finishedIds))
  local hasStarts = redis.call('EXISTS', startedIds) == 1

  local function judge(id, time, flags)
    if horizon and tonumber(time) <= horizon then
      return redis.call('ZSCORE', finishedIds, id) and DUPLICATE or TOO_OLD
    end
    local queuedId, isQueued = '?' .. id, string.find(flags, 'q')
    if isQueued or string.find(flags, 's') then
      if redis.call('ZSCORE', finishedIds, id) then return DUPLICATE end
      hasStarts = true
      if isQueued then
        if redis.call('ZSCORE', startedIds, id) then return DUPLICATE end
        return redis.call('ZADD', startedIds, 'NX', time, queuedId) == 1 and ACCEPTED or DUPLICATE
      end
      redis.call('ZREM', startedIds, queuedId)
      return redis.call('ZADD', startedIds, 'NX', time, id) == 1 and ACCEPTED or DUPLICATE
    end
    if redis.call('ZADD', finishedIds, 'NX', time, id) == 0 then return DUPLICATE end
    if hasStarts then redis.call('ZREM', startedIds, id, queuedId) end
    return ACCEPTED
  end

  -- A batch system claims a job only with its end, since a saved report may never be followed by another.
  local function judgeSide(id, time, flags, side, job)
    if redis.call('ZSCORE', startedIds, (side == 'e' and '!b' or '!e') .. job) then return DUPLICATE end
    local verdict = judge(id, time, flags)
    if verdict == ACCEPTED and (side == 'e' or not string.find(flags, '[qs]')) then
      redis.call('ZADD', startedIds, time, '!' .. side .. job)
      hasStarts = true
    end
    return verdict
  end

  for _ = 1, take() do
    local id, time, flags = takeMany(3)
    local side = string.match(flags, '[eb]')
    local verdict = side and judgeSide(id, time, flags, side, take()) or judge(id, time, flags)
    verdicts[#verdicts + 1] = verdict
    if verdict == ACCEPTED then accepted = accepted + 1 end
    if verdict == DUPLICATE and not isReread and not string.find(flags, 'c') then duplicates = duplicates + 1 end
    if verdict == TOO_OLD then isAnyRefused = true end
  end
  letOldestGo(finishedIds)
  if hasStarts then redis.call('ZREMRANGEBYRANK', startedIds, 0, -STARTED_IDS_PER_WORKFLOW - 1) end
end

-- A position moves back only when that is asked for, as it is when a topic was deleted and made again.
if (to > position or to < from) and not (isAnyRefused and stopAtRefusal == '1') then
  redis.call('HSET', positions, source, to)
end
if duplicates > 0 then redis.call('HINCRBY', state, 'duplicates', duplicates) end

if accepted > 0 then
  if accepted < #verdicts then
    local lines, at = {}, 0
    for line in string.gmatch(notices, '[^\n]+') do
      at = at + 1
      if verdicts[at] == ACCEPTED then lines[#lines + 1] = line end
    end
    notices = table.concat(lines, '\n')
  end
  append(notices, accepted)
  redis.call('HINCRBY', state, 'accepted', accepted)
  redis.call('HSET', state, 'lastEventAtMs', nowMs)
end
return { 'stored', tonumber(redis.call('HGET', state, 'appended') or 0), verdicts, isReread and 1 or 0 }
