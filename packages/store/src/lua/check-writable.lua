#!lua
-- Does nothing, but is refused by a Redis that is full or read-only, or that holds data of another layout.
-- @include guard
