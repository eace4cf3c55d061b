---@meta neap.task

---Tasks of one isolate share its heap and take turns. One is preempted only on entering a Lua function, at a loop's back
---edge or inside a long built-in.
---@class neap.task
local task = {}

---@class neap.Task
local Task = {}

---Closed by `<close>`.
---@class neap.Channel
---@operator len: integer
local Channel = {}

---@class neap.Scope
local Scope = {}

---@class neap.Mutex
local Mutex = {}

---@class neap.Semaphore
local Semaphore = {}

---Released by `<close>`.
---@class neap.Permit
local Permit = {}

---The error of a task or an isolate that was ended from outside.
---@class neap.Ending
---@field kind "cancelled"|"killed"|"memory"|"reductions"|"timeout"
---@field message? string
---@field traceback? string

---Each item is a channel to receive from, or `{channel, value}` to send.
---@class neap.Cases
---@field [integer] neap.Channel|[neap.Channel, any]
---@field timeout? number Seconds. Zero does not wait.

---Queues `f(...)`. The program ends when every task has.
---@param f function
---@param ... any
---@return neap.Task
function task.spawn(f, ...) end

---As `spawn`, but the task is cancelled once only daemons remain.
---@param f function
---@param ... any
---@return neap.Task
function task.daemon(f, ...) end

---Never wakes early. Zero or less only yields.
---@param seconds number
function task.sleep(seconds) end

---Lets the other ready tasks run.
function task.yield() end

---@return number seconds On a monotonic clock.
---@nodiscard
function task.now() end

---@return neap.Task
---@nodiscard
function task.current() end

---@return string text Every task, what it waits for, and its traceback.
---@nodiscard
function task.dump() end

---@param capacity? number Zero, the default, is a rendezvous, and `math.huge` is unbounded.
---@return neap.Channel
---@nodiscard
function task.channel(capacity) end

---Does exactly one receive or send, chosen evenly among those that are ready.
---@param cases neap.Cases
---@return integer? index Nil on timeout.
---@return any value
---@return boolean? ok False if the channel is closed and drained.
function task.select(cases) end

---Calls `f(...)` in this task, and cancels it if it takes too long. Its other errors pass through.
---@param seconds number
---@param f function
---@param ... any
---@return boolean in_time
---@return any ... The results, or `"timeout"`.
function task.timeout(seconds, f, ...) end

---Gives `f`'s results once every task of the scope has ended. The first error cancels the rest, and is raised.
---@param f fun(scope: neap.Scope): any ...
---@return any ...
function task.scope(f) end

---Cancellation waits until `f(...)` returns.
---@param f function
---@param ... any
---@return any ...
function task.shield(f, ...) end

---A shield inside which no sibling runs. Waiting there is an error.
---@param f function
---@param ... any
---@return any ...
function task.atomic(f, ...) end

---@return neap.Mutex
---@nodiscard
function task.mutex() end

---@param permits integer
---@return neap.Semaphore
---@nodiscard
function task.semaphore(permits) end

---Gives the task's results or raises its error, any number of times.
---@return any ...
function Task:join() end

---Returns at once. The task cleans up and ends.
function Task:cancel() end

---Ends it and the tasks of its scopes now, with no clean-up.
function Task:kill() end

---@return "ready"|"running"|"waiting"|"done"|"failed"|"cancelled"
---@nodiscard
function Task:status() end

---@return string text Where it is or where it failed, and the line that spawned it.
---@nodiscard
function Task:traceback() end

---@return integer reductions The calls and loop turns that it has spent.
---@nodiscard
function Task:reductions() end

---Sets its name for dumps, traces and reports. With no argument, gives the name.
---@param text string
---@return neap.Task self
---@overload fun(self: neap.Task): string?
function Task:name(text) end

---Waits for room or for a receiver. Raises on a closed channel.
---@param value any
function Channel:send(value) end

---@return any value
---@return boolean ok False once the channel is closed and drained.
function Channel:recv() end

function Channel:close() end

---@param f function
---@param ... any
---@return neap.Task
function Scope:spawn(f, ...) end

---Locking a mutex that the task holds is an error.
---@return neap.Permit
---@nodiscard
function Mutex:lock() end

---@return neap.Permit
---@nodiscard
function Semaphore:acquire() end

function Permit:release() end

return task
