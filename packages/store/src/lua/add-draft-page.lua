#!lua
-- Adds a page to a draft, such as a checkpoint that is being written. The draft expires if its writer dies.
-- @key draft
-- @arg page
-- @include guard
local DRAFT_SECONDS = 600

redis.call('RPUSH', draft, page)
redis.call('EXPIRE', draft, DRAFT_SECONDS)
