-- Sets the time and memory of a batch job that opts in with the comment `runcast` or `runcast:NAME=VALUE,...`.
-- It runs inside sbatch, so a slow Runcast never holds up the controller. Whatever goes wrong, the job is left as it is.

local DEADLINE_SECONDS = 2
local MEBIBYTE = 2 ^ 20
local UNITS = { [""] = 1, M = 1, G = 2 ^ 10, T = 2 ^ 20 }
-- The names in a comment that are fields of the request. Every other is an input.
local FIELDS = { task = true, workflow = true, run = true, subject = true, version = true }
local RESOURCES = { "seconds", "memoryBytes" }
-- Slurm refuses a longer comment.
local MAX_COMMENT_BYTES = 1024

local function say(text)
  -- Standard output is left to sbatch, whose job id scripts read.
  io.stderr:write("runcast: ", text, "\n")
end

local function character_of(hex)
  return string.char(tonumber(hex, 16))
end

local function quoted(text)
  return "'" .. text:gsub("'", "'\\''") .. "'"
end

local function output_of(command)
  local pipe = assert(io.popen(command))
  local output = pipe:read("*a")
  pipe:close()
  return output
end

local function json(value)
  if type(value) == "string" then
    return '"' .. value:gsub('[%c"\\]', function(character) return ("\\u%04x"):format(character:byte()) end) .. '"'
  elseif type(value) == "number" then
    return ("%.17g"):format(value)
  elseif type(value) ~= "table" then
    return tostring(value)
  end
  local members = {}
  for name, member in pairs(value) do
    members[#members + 1] = json(name) .. ":" .. json(member)
  end
  return "{" .. table.concat(members, ",") .. "}"
end

-- Slurm's Lua has no JSON parser. Escapes are put in one form first, so that a string ends at its next quote.
local function parsed(text)
  local at = 1
  text = text:gsub("\\([^u])", function(letter) return ("\\u%04x"):format(letter:match("%a") and 32 or letter:byte()) end)
  local function take(pattern)
    local found, after = text:match("^%s*(" .. pattern .. ")()", at)
    at = after or at
    return found
  end
  local function value()
    local string_token = take('"[^"]*"')
    if string_token then return (string_token:sub(2, -2):gsub("\\u00([0-7]%x)", character_of)) end
    local opening = take("[[{]")
    if not opening then return tonumber((assert(take("[%w.+-]+"), "the answer is not JSON"))) end
    local members = {}
    while not take("[]}]") do
      local name = opening == "{" and value() or #members + 1
      take(":")
      members[name] = value()
      take(",")
    end
    return members
  end
  return value()
end

-- The same text must give the same input as when sacct's report is imported.
local function typed(text)
  if text == "true" or text == "false" then return text == "true" end
  local number = text:match("^%-?%d[%d.eE+-]*$") and not text:match("^%-?0%d") and tonumber(text)
  return number and math.abs(number) < math.huge and number or text
end

-- Reads [[DAYS-]HOURS:]MINUTES:SECONDS, as Slurm prints a time. Nil for one that is unlimited.
local function seconds_of(time)
  local days, clock = (time or ""):match("^(%d+)%-(.*)$")
  if not (clock or time or ""):match("^[%d:]+$") then return nil end
  local seconds = 0
  for part in (clock or time):gmatch("%d+") do
    seconds = seconds * 60 + tonumber(part)
  end
  return seconds + (tonumber(days) or 0) * 86400
end

local function bytes_of(size)
  local amount, unit = (size or ""):match("^([%d.]+)([MGT]?)$")
  return amount and amount * UNITS[unit] * MEBIBYTE
end

-- Only the options that the job has set, since Slurm shows the others as sentinel values. Then the script's path.
local function stated_options(options)
  local set, stated = parsed(slurm.json_cli_options(options)), {}
  setmetatable(stated, { __index = function(_, name) return set[name] and options[name] end })
  return stated, set.argv and set.argv[1]
end

-- The job's CPUs in all, its CPUs on each node where that is certain, and its nodes.
local function cpus_of(stated)
  local nodes = tonumber((stated["nodes"] or ""):match("^%d+"))
  local per_task, tasks_per_node = tonumber(stated["cpus-per-task"]) or 1, tonumber(stated["ntasks-per-node"])
  local tasks = tonumber(stated["ntasks"]) or (nodes or 1) * (tasks_per_node or 1)
  local is_even = tasks_per_node and nodes and tasks == nodes * tasks_per_node
  local tasks_on_node = (tasks == 1 or stated["nodes"] == "1") and tasks or is_even and tasks_per_node or nil
  return tasks * per_task, tasks_on_node and tasks_on_node * per_task, nodes or 1
end

local function slurm_output(command)
  return output_of(("timeout %d %s 2>/dev/null"):format(DEADLINE_SECONDS, command))
end

-- The job's partition, with its line of Slurm's configuration. Nil where it names several, or another cluster.
local function partition_of(stated)
  if stated["clusters"] then return nil end
  for line, name in slurm_output("scontrol --all --oneliner show partition"):gmatch("(PartitionName=(%S+)[^\n]*)") do
    if name == stated["partition"] or not stated["partition"] and line:find(" Default=YES") then return name, line end
  end
end

-- What the job can surely ask for: the least of all the limits that may apply to it.
local function allowance_of(stated, user, partition, configuration)
  if not partition then return { seconds = 0, memoryBytes = 0 } end
  local qoses = stated["qos"] and quoted("name=" .. stated["qos"] .. "," .. (configuration:match(" QoS=(%S+)") or ""))
  local limits = "\n"
  for _, query in ipairs({ "qos " .. (qoses or ""), "assoc " .. quoted("user=" .. user) }) do
    limits = limits .. slurm_output("sacctmgr -nP show " .. query .. " format=MaxWall,MaxTRES,MaxTRESPerNode")
  end
  local seconds, bytes = seconds_of(configuration:match(" MaxTime=(%S+)")) or math.huge, 0
  for size in slurm_output("sinfo --noheader --exact --format=%m --partition=" .. quoted(partition)):gmatch("%d+") do
    bytes = math.max(bytes, bytes_of(size))
  end
  bytes = math.min(bytes, bytes_of(configuration:match(" MaxMemPerNode=(%S+)")) or math.huge)
  for time in limits:gmatch("\n([%d:-]+)") do seconds = math.min(seconds, seconds_of(time)) end
  for size in limits:gmatch("[|,]mem=([%w.]+)") do bytes = math.min(bytes, bytes_of(size) or math.huge) end
  return { seconds = seconds, memoryBytes = bytes }
end

local function ask(request)
  -- The token goes through a pipe, because any user of the machine can read a process's arguments.
  local answer = output_of(table.concat({
    "{ printf 'Authorization: Bearer '; cat", quoted(SETTINGS.token_file), "; } 2>/dev/null |",
    "curl --disable --silent --noproxy '*' --max-time", DEADLINE_SECONDS, "--write-out '%{http_code}'",
    "--header @- --header 'Content-Type: application/json' --data-raw", quoted(json(request)),
    quoted(SETTINGS.url .. "/v1/limits"), "2>/dev/null",
  }, " "))
  local body, status = answer:match("^(.*)(%d%d%d)$")
  if status ~= "200" then error(status and status ~= "000" and "HTTP " .. status or "no answer", 0) end
  return parsed(body)
end

-- The option that gives the job each advised amount, in the form that the job uses, and the amount that it then has.
local function offers_for(advice, stated, cpus_per_node)
  local offers = {}
  if advice.seconds then
    local minutes = math.ceil(math.max(advice.seconds, seconds_of(stated["time-min"]) or 0) / 60)
    offers.seconds = { option = "time", value = ("%d"):format(minutes), amount = minutes * 60 }
  end
  local option, shares = "mem", 1
  if stated["mem-per-cpu"] then option, shares = "mem-per-cpu", cpus_per_node end
  -- `--mem=0` asks for the whole node.
  if advice.memoryBytes and shares and not stated["mem-per-gpu"] and bytes_of(stated["mem"]) ~= 0 then
    local mebibytes = math.ceil(advice.memoryBytes / MEBIBYTE / shares)
    offers.memoryBytes = { option = option, value = ("%dM"):format(mebibytes), amount = mebibytes * shares * MEBIBYTE }
  end
  return offers
end

-- The items by which `runcast sync slurm` later learns what was decided.
local function decision_items(decision, room_bytes)
  local items = { "advice.mode=" .. decision.mode }
  for _, kind in ipairs({ "own", "set", "advice" }) do
    for _, resource in ipairs(RESOURCES) do
      local amount = decision[kind][resource]
      if amount then items[#items + 1] = ("%s.%s=%.0f"):format(kind, resource, amount) end
    end
  end
  local text = table.concat(items, ",")
  local reason = (decision.advice.reason or ""):gsub("[^%w_.-]", function(byte) return ("%%%02X"):format(byte:byte()) end)
  local whole = text .. ",advice.reason=" .. reason
  if #text > room_bytes then error("the comment has no room for the job's own limits", 0) end
  return #whole <= room_bytes and whole or text
end

local function advise(options)
  local comment = (options["comment"] or "") .. " "
  local before, items, after = comment:match("^(.-%f[%w_-]runcast)%f[:%s]:?(%S*)(.*) $")
  if not before then return end
  -- An engine's glue or `runcast config sbatch` has decided already.
  if ("," .. items .. ","):find(",reported,") or items:find("advice%.mode=") then return end

  local stated, script = stated_options(options)
  local cpus, cpus_per_node, nodes = cpus_of(stated)
  local per_cpu = bytes_of(stated["mem-per-cpu"])
  local own = {
    seconds = seconds_of(stated["time"]),
    memoryBytes = bytes_of(stated["mem"]) or per_cpu and cpus_per_node and per_cpu * cpus_per_node,
  }
  for _, resource in ipairs(RESOURCES) do own[resource] = own[resource] ~= 0 and own[resource] or nil end
  local user = output_of("id -un"):match("%S+")
  local partition, configuration = partition_of(stated)
  local request = {
    engine = "slurm",
    workflow = SETTINGS.workflow,
    risk = SETTINGS.risk,
    task = stated["job-name"] or stated["wrap"] and "wrap" or script and script:match("[^/]*$") or "sbatch",
    limits = own,
    inputs = { account = stated["account"], qos = stated["qos"], partition = partition, cpus = cpus, nodes = nodes },
  }
  for name, escaped in items:gmatch("([^,=]+)=([^,]+)") do
    local text = escaped:gsub("%%(%x%x)", character_of)
    if FIELDS[name] then request[name] = text else request.inputs[name:gsub("%%(%x%x)", character_of)] = typed(text) end
  end
  request.inputs.user = user

  local advice = ask(request).advice
  local logs_only = SETTINGS.logs_only or (os.getenv("RUNCAST_LOG_ONLY") or "") ~= ""
  local mode = advice.mode == "on" and logs_only and "log-only" or advice.mode
  local offers = offers_for(mode == "off" and {} or advice, stated, cpus_per_node)
  local lower, higher, set, allowance = {}, {}, {}, nil
  for _, resource in ipairs(RESOURCES) do
    local offer = offers[resource]
    if offer and offer.amount ~= own[resource] and advice[resource] ~= own[resource] then
      -- More than this could pass a limit of the job's QOS and leave it pending for ever, so that is only suggested.
      if not own[resource] then allowance = allowance or allowance_of(stated, user, partition, configuration) end
      local is_safe = offer.amount <= (own[resource] or allowance[resource])
      table.insert(is_safe and lower or higher, "--" .. offer.option .. "=" .. offer.value)
      if is_safe and mode == "on" then set[resource] = offer.amount end
    end
  end

  local opening = before .. ":" .. items .. (items == "" and "" or ",")
  local decision = { own = own, set = set, advice = advice, mode = mode }
  options["comment"] = opening .. decision_items(decision, MAX_COMMENT_BYTES - #opening - #after) .. after
  for resource in pairs(set) do options[offers[resource].option] = offers[resource].value end
  if #higher > 0 then say("suggests " .. table.concat(higher, " ")) end
  if #lower == 0 then return say("the job keeps its own limits. " .. (advice.reason or "")) end
  say((mode == "on" and "set " or "would set ") .. table.concat(lower, " "))
end

function slurm_cli_pre_submit(options, offset)
  if options["type"] == "sbatch" and offset == 0 then
    local is_done, reason = pcall(advise, options)
    if not is_done then say(tostring(reason) .. "; the job keeps its own limits") end
  end
  return slurm.SUCCESS
end

function slurm_cli_setup_defaults()
  return slurm.SUCCESS
end

function slurm_cli_post_submit()
  return slurm.SUCCESS
end
