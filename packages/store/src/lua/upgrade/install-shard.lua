#!lua
-- Replaces a shard's histories, checkpoint, journal, inbox and due training, and gives it the new format.
-- @key head
-- @key journal
-- @key positions
-- @key summaries
-- @key summaryChanges
-- @key runCounts
-- @key historyDraft  history-draft.ts describes it.
-- @arg packs         How many it should hold.
-- @arg newFormat
-- Then the keys of the histories.
-- Then any number of parts: the name of one of the functions below, followed by what that takes.
--
-- Returns 0, with nothing written, if a draft is not whole.
-- @include guard
-- @include checkpoint
-- @include history
-- @include inbox
-- @include training

if redis.call('LLEN', historyDraft) ~= tonumber(packs) or not adoptDraft() then return 0 end
redis.call('UNLINK', journal, inbox, summaries, summaryChanges, runCounts)
redis.call('UNLINK', pendingTraining, activeTraining, trainingRequests, trainingClaims)
redis.call('HSET', state, 'format', newFormat, 'inboxBytes', 0, 'appended', 0, 'folded', 0)
redis.call('SET', head, position)

local histories = {}
for history in takeKey do
  histories[#histories + 1] = history
  redis.call('UNLINK', history)
end
for _ = 1, packs do
  local page = redis.call('LPOP', historyDraft)
  local place, time, from = string.match(page, '^(%d+) (%S+) ()')
  local history, pack = histories[tonumber(place)], string.sub(page, from)
  redis.call('ZADD', history, time, pack)
  redis.call('HINCRBY', runCounts, history, runsIn(pack))
end

local parts = {}
function parts.position() redis.call('HSET', positions, takeMany(2)) end
function parts.notices() append(takeMany(2)) end
function parts.train() requestTraining(takeMany(3)) end
while hasMore() do parts[take()]() end
return 1
