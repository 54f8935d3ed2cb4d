-- The record of decisions and its sums. Each function takes one workflow's keys and arguments.
-- @key decidedWorkflows

-- A decision starts with a digit for its step: queued, resized, running or ended. Steps can arrive in any order, so an
-- earlier one never replaces a later one. It takes over the resizes that were recorded under its provisional id.
local function addDecisions()
  local decisions, times = takeKey(), takeKey()
  local workflow, maxDecisions, count = take(), tonumber(take()), tonumber(take())
  for _ = 1, count do
    local id, atMs, decision, provisionalId = takeMany(4)
    local resizes = provisionalId ~= '' and redis.call('HGET', decisions, 'resizes:' .. provisionalId)
    if resizes then
      redis.call('HDEL', decisions, 'decision:' .. provisionalId, 'resizes:' .. provisionalId)
      redis.call('ZREM', times, provisionalId)
      redis.call('HSET', decisions, 'resizes:' .. id, resizes)
    end
    local stored = redis.call('HGET', decisions, 'decision:' .. id)
    if not stored or string.byte(stored) <= string.byte(decision) then
      redis.call('HSET', decisions, 'decision:' .. id, decision)
      redis.call('ZADD', times, atMs, id)
      redis.call('ZADD', decidedWorkflows, 'GT', atMs, workflow)
    end
  end
  for _ = maxDecisions + 1, redis.call('ZCARD', times) do
    local id = redis.call('ZPOPMIN', times)[1]
    redis.call('HDEL', decisions, 'decision:' .. id, 'resizes:' .. id)
  end
end

-- A row is a name, a tab, and numbers with spaces between them. All have the score 0, so they are in order of name.
local function addSums()
  local sums, maxRows, count = takeKey(), tonumber(take()), tonumber(take())
  for _ = 1, count do
    local name, numbers = takeMany(2)
    local stored = redis.call('ZRANGE', sums, '(' .. name .. '\t', '(' .. name .. '\n', 'BYLEX')[1]
    if stored then
      local nextStored = string.gmatch(string.sub(stored, #name + 2), '%S+')
      numbers = string.gsub(numbers, '%S+', function(number) return string.format('%.15g', number + nextStored()) end)
      redis.call('ZREM', sums, stored)
    end
    redis.call('ZADD', sums, 0, name .. '\t' .. numbers)
  end
  redis.call('ZREMRANGEBYRANK', sums, 0, -maxRows - 1)
end
