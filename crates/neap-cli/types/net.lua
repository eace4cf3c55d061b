---@meta neap.net

---Sockets. Only the calling task waits, and a failure gives nil, a message and a number, as in `io`.
---@class neap.net
local net = {}

---Closed by `<close>`.
---@class neap.Listener
local Listener = {}

---Closed by `<close>`.
---@class neap.Connection
local Connection = {}

---Closed by `<close>`.
---@class neap.UdpSocket
local UdpSocket = {}

---@param host string `"*"` is every IPv4 interface.
---@param port integer Zero picks a free one.
---@return neap.Listener? listener
---@return string? message
---@return integer? code
function net.listen(host, port) end

---@param path string It must not exist, and is not removed afterwards.
---@return neap.Listener? listener
---@return string? message
---@return integer? code
function net.listen_unix(path) end

---To the first of the host's addresses that answers.
---@param host string
---@param port integer
---@return neap.Connection? connection
---@return string? message
---@return integer? code
function net.connect(host, port) end

---@param path string
---@return neap.Connection? connection
---@return string? message
---@return integer? code
function net.connect_unix(path) end

---A socket that is bound there.
---@param host string
---@param port integer
---@return neap.UdpSocket? socket
---@return string? message
---@return integer? code
function net.listen_udp(host, port) end

---A socket that talks only to there.
---@param host string
---@param port integer
---@return neap.UdpSocket? socket
---@return string? message
---@return integer? code
function net.connect_udp(host, port) end

---@param host string
---@return string[]? addresses
---@return string? message
---@return integer? code
function net.resolve(host) end

---@return neap.Connection? connection
---@return string? message
---@return integer? code
function Listener:accept() end

---As on files. It takes all of its items or none, even if it is cancelled.
---@param ... readmode
---@return any ...
function Connection:read(...) end

---As on files. The iterator raises a failure.
---@param ... readmode
---@return fun(): any, ...
function Connection:lines(...) end

---Whatever has arrived, up to 64 KiB.
---@param max? integer
---@return string? data Nil at the end.
---@return string? message
---@return integer? code
function Connection:recv(max) end

---Returns once the system has taken every byte. Being cancelled part-way closes the connection.
---@param ... string|number
---@return neap.Connection? self
---@return string? message
---@return integer? code
function Connection:write(...) end

---Ends the writing half, after the writes that are under way.
---@return any ok
---@return string? message
---@return integer? code
function Connection:shutdown() end

---Sets the longest line that can be read, which is 1 MiB by default.
---@param bytes integer
---@return neap.Connection self
function Connection:limit(bytes) end

---Sends one datagram.
---@param data string
---@param host? string
---@param port? integer
---@return any ok
---@return string? message
---@return integer? code
function UdpSocket:send(data, host, port) end

---One datagram, and its sender.
---@param max? integer
---@return string? data
---@return string host Or the message of a failure.
---@return integer? port
function UdpSocket:recv(max) end

---@return integer port Its own.
function Listener:port() end

---Wakes whoever waits on it.
function Listener:close() end

---The other end.
---@return string? host Or the path of a Unix socket.
---@return integer|string? port Or the message of a failure.
function Connection:peer() end

---@return integer port Its own.
function Connection:port() end

---Wakes whoever waits on it.
function Connection:close() end

---The other end.
---@return string? host Or the path of a Unix socket.
---@return integer|string? port Or the message of a failure.
function UdpSocket:peer() end

---@return integer port Its own.
function UdpSocket:port() end

---Wakes whoever waits on it.
function UdpSocket:close() end

return net
