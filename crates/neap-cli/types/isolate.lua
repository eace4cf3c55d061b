---@meta neap.isolate

---Isolates run in parallel, each with its own heap, tasks and limits. What passes between them is copied.
---@class neap.isolate
local isolate = {}

---Cancelled by `<close>`.
---@class neap.Isolate
local Isolate = {}

---@class neap.IsolateOptions
---@field memory? number Bytes, past which the child gets Lua's memory error.
---@field reductions? number Kills after this much work.
---@field timeout? number Kills after these seconds, waiting included.
---@field sandbox? boolean Otherwise the child has its parent's rights.
---@field daemon? boolean Has it cancelled once only daemons remain in its parent.

---Starts `f(...)` in a new isolate. Upvalues are copied, and globals are not.
---@param f function|string A function, or source text.
---@param options? neap.IsolateOptions
---@param ... any
---@return neap.Isolate
function isolate.spawn(f, options, ...) end

---As `task.channel`, but it can be sent to other isolates.
---@param capacity? number
---@return neap.Channel
---@nodiscard
function isolate.channel(capacity) end

---@return integer count The threads that run isolates.
---@nodiscard
function isolate.workers() end

---Gives its results or raises its error, any number of times. A limit raises a `neap.Ending`.
---@return any ...
function Isolate:join() end

---Returns at once. The isolate cleans up and ends.
function Isolate:cancel() end

---Ends it with no clean-up.
function Isolate:kill() end

---@return "running"|"done"|"failed"|"cancelled"
---@nodiscard
function Isolate:status() end

return isolate
