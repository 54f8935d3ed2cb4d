-- Sets the time and memory of a batch job that opts in with the comment `runcast` or `runcast:NAME=VALUE,...`.
-- It runs inside sbatch, so a slow Runcast never holds up the controller. Whatever goes wrong, the job is left as it is.

local DEADLINE_SECONDS = 2
local MEBIBYTE = 2 ^ 20
local UNITS = { [""] = 1, M = 1, G = 2 ^ 10, T = 2 ^ 20 }
-- The names in a comment that are fields of the request. Every other is an input.
local FIELDS = { task = true, workflow = true, run = true, subject = true, version = true }

local function say(text)
  -- Standard output is left to sbatch, whose job id scripts read.
  io.stderr:write("runcast: ", text, "\n")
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

-- A number at the top level of a JSON object. Slurm's Lua has no JSON parser.
local function number_in(object, name)
  local plain = object:gsub("\\.", ""):gsub('"[^"]*"', function(text) return (text:gsub("[][{}]", "")) end)
  local top = plain:match("{(.*)}"):gsub("%b[]", ""):gsub("%b{}", "")
  return tonumber(top:match('"' .. name .. '":%s*([%d.eE+]+)') or "")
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

local function mebibytes_of(size)
  local amount, unit = (size or ""):match("^(%d+)([MGT]?)$")
  return amount and amount * UNITS[unit]
end

-- Only the options that the job has set; Slurm shows the others as sentinel values.
local function stated_options(options)
  local set = slurm.json_cli_options(options):gsub("\\.", "")
  local function stated(_, name) return set:find('"' .. name .. '":', 1, true) and options[name] or nil end
  return setmetatable({}, { __index = stated })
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

-- The partition's name, its longest time and the memory of its smallest node.
local function partition_of(stated)
  local listed = output_of("timeout " .. DEADLINE_SECONDS .. " sinfo --noheader --format='%P %l %m' 2>/dev/null")
  local wanted = stated["partition"]
  for name, star, time, mebibytes in listed:gmatch("([^%s*]+)(%*?) (%S+) (%d+)%S*\n") do
    if not stated["clusters"] and (name == wanted or (not wanted and star == "*")) then
      return name, { seconds = seconds_of(time), memoryBytes = mebibytes * MEBIBYTE }
    end
  end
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
  return number_in(body, "seconds"), number_in(body, "memoryBytes")
end

local function advise(options)
  local comment = " " .. (options["comment"] or "") .. " "
  local named = comment:match("%sruncast:(%S*)") or comment:match("%sruncast%s") and ""
  if not named then return end

  local stated = stated_options(options)
  local cpus, cpus_per_node, nodes = cpus_of(stated)
  local per_cpu = mebibytes_of(stated["mem-per-cpu"])
  local own_mebibytes = mebibytes_of(stated["mem"]) or per_cpu and cpus_per_node and per_cpu * cpus_per_node
  local own = { seconds = seconds_of(stated["time"]), memoryBytes = own_mebibytes and own_mebibytes * MEBIBYTE }
  local partition, ceiling = partition_of(stated)
  local script = slurm.json_cli_options(options):match('"argv":%s*%["([^"]*)"')
  local request = {
    engine = "slurm",
    workflow = SETTINGS.workflow,
    risk = SETTINGS.risk,
    task = stated["job-name"] or stated["wrap"] and "wrap" or script and script:match("[^/]*$") or "sbatch",
    limits = own,
    ceiling = ceiling,
    inputs = {
      user = os.getenv("USER"), account = stated["account"], partition = partition, cpus = cpus, nodes = nodes,
    },
  }
  for name, escaped in named:gmatch("([^,=]+)=([^,]+)") do
    local text = escaped:gsub("%%(%x%x)", function(hex) return string.char(tonumber(hex, 16)) end)
    if FIELDS[name] then request[name] = text else request.inputs[name] = typed(text) end
  end

  local seconds, bytes = ask(request)
  local logs_only = SETTINGS.logs_only or (os.getenv("RUNCAST_LOG_ONLY") or "") ~= ""
  -- More than the job asked for could pass a limit of its QOS and leave it pending for ever, so that is only suggested.
  local function offer(option, value, is_safe)
    if is_safe and not logs_only then options[option] = value end
    say((not is_safe and "suggests" or logs_only and "would set" or "set") .. " --" .. option .. "=" .. value)
  end
  if seconds then
    local least = seconds_of(stated["time-min"]) or 0
    local most = own.seconds or ceiling and (ceiling.seconds or math.huge) or 0
    offer("time", ("%d"):format(math.ceil(math.max(seconds, least) / 60)), seconds <= most)
  end
  if bytes and per_cpu then
    if cpus_per_node then
      offer("mem-per-cpu", ("%dM"):format(math.ceil(bytes / MEBIBYTE / cpus_per_node)), bytes <= own.memoryBytes)
    end
  elseif bytes and not stated["mem-per-gpu"] then
    -- `--mem=0` asks for the whole node, and is read here as no limit.
    local most = own.memoryBytes or ceiling and ceiling.memoryBytes or 0
    offer("mem", ("%dM"):format(math.ceil(bytes / MEBIBYTE)), bytes <= most)
  end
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
