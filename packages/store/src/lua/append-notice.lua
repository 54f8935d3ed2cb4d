#!lua flags=allow-oom
-- Hands the fold one notice. Returns how many there have been.
-- @arg notice
-- @include guard
-- @include inbox
return append(notice, 1)
