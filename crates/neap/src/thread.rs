//! Coroutines.

use crate::root::Root;
use crate::{Error, FromLuaMulti, IntoLuaMulti, MultiValue, Result};
use neap_vm::api::Status;

/// A coroutine. For work that waits, use a task instead: [`Function::call_async`](crate::Function::call_async).
#[derive(Clone, Debug, PartialEq)]
pub struct Thread(pub(crate) Root);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreadStatus {
    Resumable,
    Running,
    Finished,
    Error,
}

impl Thread {
    /// A synchronous call that ends when the coroutine yields or returns.
    pub fn resume<R: FromLuaMulti>(&self, arguments: impl IntoLuaMulti) -> Result<R> {
        let resume = neap_vm::builtins::COROUTINE.iter().find(|native| native.name() == "coroutine.resume");
        let lua = &self.0.lua;
        lua.enter(|entry| {
            if self.status() != ThreadStatus::Resumable {
                return Err(Error::CoroutineUnresumable);
            }
            match entry.call_native::<(bool, MultiValue)>(resume.expect("it is standard"), (self, arguments))? {
                (true, results) => R::from_lua_multi(results, lua),
                (false, error) => Err(Error::from_lua_multi(error, lua)?),
            }
        })
    }

    pub fn status(&self) -> ThreadStatus {
        match self.0.with(|_, thread| thread.as_thread().map(|thread| thread.status())) {
            Ok(Some(Status::Suspended)) => ThreadStatus::Resumable,
            Ok(Some(Status::Active)) => ThreadStatus::Running,
            Ok(Some(Status::Failed)) => ThreadStatus::Error,
            _ => ThreadStatus::Finished,
        }
    }
}
