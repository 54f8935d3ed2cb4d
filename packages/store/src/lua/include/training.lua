-- @key pendingTraining
-- @key activeTraining
-- @key trainingRequests
-- @key trainingClaims

local REASON_WEIGHTS = { growth = 1, backlog = 2, manual = 3, drift = 4 }

-- Of two reasons for one training, the weightier stays.
local function mergeReason(reasons, task, reason)
  local earlier = redis.call('HGET', reasons, task)
  if not earlier or REASON_WEIGHTS[reason] > REASON_WEIGHTS[earlier] then redis.call('HSET', reasons, task, reason) end
end

-- A request replaces the one before it. It can be large, so no script looks inside.
local function requestTraining(task, reason, request)
  mergeReason(pendingTraining, task, reason)
  redis.call('HSET', trainingRequests, task, request)
end

-- Drops what is due, and voids the claim of whoever trains.
local function cancelTraining(task)
  for _, hash in ipairs({ pendingTraining, activeTraining, trainingRequests, trainingClaims }) do
    redis.call('HDEL', hash, task)
  end
end
