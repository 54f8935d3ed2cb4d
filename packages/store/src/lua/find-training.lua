#!lua flags=allow-oom
-- Some of the task types whose training was begun, or is due and may begin.
-- @key pendingTraining
-- @key activeTraining
--
-- Returns { { task, reason }, ... }.
-- @include guard
-- @include backlog

local MAX_TASKS = 500

local found, hasBacklog, isBacklogTaken = {}, false, takesBacklog()
for _, reasons in ipairs({ activeTraining, pendingTraining }) do
  local fields = redis.call('HRANDFIELD', reasons, MAX_TASKS, 'WITHVALUES')
  for at = 1, #fields, 2 do
    local isBacklog = reasons == pendingTraining and fields[at + 1] == 'backlog'
    hasBacklog = hasBacklog or isBacklog
    if isBacklogTaken or not isBacklog then found[#found + 1] = { fields[at], fields[at + 1] } end
  end
end
if hasBacklog then redis.call('HSETNX', state, 'backlogSinceMs', nowMs) else redis.call('HDEL', state, 'backlogSinceMs') end
return found
