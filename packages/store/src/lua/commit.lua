#!lua flags=allow-oom
-- Takes batches off the inbox, journals their entries, and stores what follows from them. It may run in a full Redis:
-- the inbox bounds what it adds, and forgetting a task type is how memory is freed.
--
-- @key head
-- @key journal
-- @key inbox
-- @key runCounts
-- @key taskTypes
-- @key pools
-- @key summaries
-- @key summaryChanges
-- @key heldModels
-- @arg after       The head as the fold saw it.
-- @arg position    The new head.
-- @arg firstBatch
-- @arg lastBatch
-- @arg notices     How many the batches hold,
-- @arg bytes       and their size.
-- @arg entries     Compressed JSON,
-- @arg growth      and its size before compression.
-- Then any number of effects: the name of one of the functions below, followed by what that takes.
--
-- Returns nothing, with nothing written, if the journal or the inbox is no longer as the fold saw it.
-- Otherwise { the journal's growth since the checkpoint, the checkpoint's size }.
-- @include guard
-- @include training
-- @include history
-- @include decisions
-- @include set-aside

local KEPT_SUMMARY_CHANGES = 200

if (redis.call('GET', head) or '0-0') ~= after then return nil end
local oldest = redis.call('XRANGE', inbox, '-', '+', 'COUNT', 1)[1]
if not oldest or oldest[1] ~= firstBatch then return nil end
if redis.call('XDEL', inbox, lastBatch) == 0 then return nil end

redis.call('XTRIM', inbox, 'MINID', lastBatch)
redis.call('XADD', journal, position, 'after', after, 'entries', entries)
redis.call('SET', head, position)
redis.call('HINCRBY', state, 'inboxBytes', 0 - bytes)
redis.call('HINCRBY', state, 'folded', notices)

local effects, changedSummaries = { addDecisions = addDecisions, addSums = addSums, setAside = setEventAside }, {}

function effects.forget()
  local task, succeeded, unsuccessful, models = take(), takeKey(), takeKey(), takeKey()
  redis.call('UNLINK', succeeded, unsuccessful, models)
  redis.call('HDEL', runCounts, succeeded, unsuccessful)
  redis.call('SREM', taskTypes, task)
  redis.call('SREM', pools, task)
  redis.call('HDEL', heldModels, task)
  cancelTraining(task)
end

-- Lists the history's key, and takes a time and a member for each run.
-- A pack leaves only once the history is full without it.
function effects.addRuns()
  redis.call('SADD', takeKey(), take())
  local history, maxRuns, added = takeKey(), tonumber(take()), take()
  redis.call('ZADD', history, takeMany(2 * added))
  local count = redis.call('HINCRBY', runCounts, history, added)
  while count > maxRuns do
    local leaving = runsIn(redis.call('ZRANGE', history, 0, 0)[1])
    if count - leaving < maxRuns then break end
    redis.call('ZREMRANGEBYRANK', history, 0, 0)
    count = redis.call('HINCRBY', runCounts, history, -leaving)
  end
end

function effects.train()
  requestTraining(takeMany(3))
end

function effects.dropModel()
  local models, version = takeKey(), take()
  redis.call('HDEL', models, 'model:' .. version, 'summary:' .. version)
end

-- An empty summary says that the task type has no model any more.
function effects.share()
  local task, summary = takeMany(2)
  if summary == '' then redis.call('HDEL', summaries, task) else redis.call('HSET', summaries, task, summary) end
  changedSummaries[#changedSummaries + 1] = task
end

while hasMore() do effects[take()]() end
if #changedSummaries > 0 then
  redis.call('XADD', summaryChanges, 'MAXLEN', KEPT_SUMMARY_CHANGES, position, 'tasks', table.concat(changedSummaries, '\n'))
end
return { redis.call('HINCRBY', state, 'journalBytes', growth), tonumber(redis.call('HGET', state, 'checkpointBytes') or 0) }
