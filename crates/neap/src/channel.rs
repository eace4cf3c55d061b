//! `neap.task`'s channels, for Rust code.
//!
//! A future that has to wait on one has a task of its own stand in the channel's queue for it.

use crate::call::ChannelCall;
use crate::root::Root;
use crate::value::Opaque;
use crate::{Error, FromLua, IntoLua, Lua, Result, Value};
use neap_vm::Vm;
use neap_vm::api::{self, Call};
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;

/// What `task.channel` makes. Rust code can use it from a task of the isolate, from a host function, or from outside,
/// where waiting on it drives the isolate as a call does.
///
/// ```
/// # #[tokio::main(flavor = "current_thread")] async fn main() -> neap::Result<()> {
/// let lua = neap::Lua::new();
/// let (jobs, answers) = (lua.create_channel(0)?, lua.create_channel(0)?);
/// let worker = "local jobs, answers = ... for n in jobs.recv, jobs do answers:send(n * n) end answers:close()";
/// let _worker = lua.load(worker).into_function()?.spawn::<()>((&jobs, &answers))?;
/// let _producer = lua.spawn_future(async move {
///     for n in 1..=3 {
///         jobs.send(n).await?;
///     }
///     jobs.close()
/// })?;
/// let mut sum = 0;
/// while let Some(square) = answers.recv::<i64>().await? {
///     sum += square;
/// }
/// assert_eq!(sum, 14);
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Channel(Arc<Shared>);

struct Shared {
    root: Root,
    /// Stand-ins that may have been given a value when their futures were dropped.
    unclaimed: Mutex<VecDeque<ChannelCall<Received>>>,
}

type Received = (Value, bool);

/// Leaves its stand-in for the next receiver, if it is too late to withdraw.
struct Receiving<'a>(&'a Shared, Option<ChannelCall<Received>>);

impl Drop for Receiving<'_> {
    fn drop(&mut self) {
        if let Some(call) = self.1.take().filter(ChannelCall::may_have_been_served) {
            self.0.unclaimed.lock().push_front(call);
        }
    }
}

impl Lua {
    /// With no capacity it is a rendezvous, and with `usize::MAX` it is unbounded.
    pub fn create_channel(&self, capacity: usize) -> Result<Channel> {
        self.with(|call| {
            call.prepare_channels();
            let channel = call.channel(capacity);
            Channel::around(Root::new(self, call, channel))
        })
    }
}

impl Channel {
    fn around(root: Root) -> Channel {
        Channel(Arc::new(Shared { root, unclaimed: Mutex::default() }))
    }

    fn lua(&self) -> &Lua {
        &self.0.root.lua
    }

    /// `change` may wake a task.
    fn change<R>(&self, change: impl for<'h> FnOnce(&mut Call<'h>, api::Channel<'h>) -> R) -> Result<R> {
        self.lua().enter(|entry| {
            let result = entry.with(|call| {
                let channel = self.0.root.get(call).as_channel().expect("the handle keeps its channel");
                change(call, channel)
            });
            entry.wake_driver();
            Ok(result)
        })
    }

    /// Tells whether the value was taken, by a receiver or the buffer. A closed channel is an error.
    pub fn try_send(&self, value: impl IntoLua) -> Result<bool> {
        self.lua().enter(|entry| {
            let index = entry.top();
            value.push_onto(entry)?;
            let is_sent = self.change(|call, channel| call.offer(channel.into(), call.transferred(index)))?;
            is_sent.ok_or_else(|| Error::runtime("send on a closed channel"))
        })
    }

    /// `None` if there is nothing now, whether or not it is closed.
    pub fn try_recv<T: FromLua>(&self) -> Result<Option<T>> {
        let lua = self.lua();
        let value =
            self.change(|call, channel| channel.try_receive(call).map(|value| Value::adopt(lua, call, value)))?;
        value.map(|value| T::from_lua(value, lua)).transpose()
    }

    /// If the future is dropped, the value has been sent already or never will be.
    pub async fn send(&self, value: impl IntoLua) -> Result<()> {
        self.lua().vacancy().await?;
        let value = value.into_lua(self.lua())?;
        if self.try_send(&value)? {
            return Ok(());
        }
        ChannelCall::start(self.lua(), api::Channel::SEND, (self, value))?.await
    }

    /// `None` once it is closed and drained. Dropping the future loses nothing, so it suits `select!`: a value that was on
    /// its way goes to the next `recv` of this handle or of a clone.
    pub async fn recv<T: FromLua>(&self) -> Result<Option<T>> {
        loop {
            self.lua().vacancy().await?;
            let unclaimed = self.0.unclaimed.lock().pop_front();
            let is_unclaimed = unclaimed.is_some();
            let call = match unclaimed {
                Some(call) => self.lua().with_vm(Vm::serve_withdrawals).map(|()| call)?,
                None => match self.try_recv()? {
                    Some(value) => return Ok(Some(value)),
                    None => ChannelCall::start(self.lua(), api::Channel::RECEIVE, self)?,
                },
            };
            let mut receiving = Receiving(&self.0, None);
            let (value, is_open) = match receiving.1.insert(call).await {
                Err(Error::Cancelled) if is_unclaimed => continue,
                outcome => outcome?,
            };
            return is_open.then(|| T::from_lua(value, self.lua())).transpose();
        }
    }

    /// Wakes those who wait on it.
    pub fn close(&self) -> Result<()> {
        self.change(|call, channel| channel.close(call))
    }

    pub fn is_closed(&self) -> bool {
        self.0.root.with(|_, own| own.as_channel().is_some_and(api::Channel::is_closed)).unwrap_or(true)
    }
}

impl std::fmt::Debug for Channel {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Channel").field(&self.0.root).finish()
    }
}

impl IntoLua for &Channel {
    fn into_lua(self, _: &Lua) -> Result<Value> {
        Ok(Value::Other(Opaque(self.0.root.clone())))
    }
}

impl IntoLua for Channel {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        (&self).into_lua(lua)
    }
}

impl FromLua for Channel {
    fn from_lua(value: Value, _: &Lua) -> Result<Channel> {
        match value {
            Value::Other(Opaque(root)) if root.with(|_, own| own.as_channel().is_some())? => Ok(Channel::around(root)),
            other => Err(Error::from_lua_type(other.type_name(), "channel", None)),
        }
    }
}
