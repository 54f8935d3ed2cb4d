-- How many runs a member of a history holds. history-members.ts describes the two forms.
local function runsIn(member)
  return tonumber(string.match(member, '^%d+#(%d+)#')) or 1
end
