//! Rust code that runs beside Lua's: on the blocking pool, or as a task.

use crate::guard::catch;
use crate::local::once;
use crate::{AsyncCall, FromLuaMulti, Function, IntoLuaMulti, Lua, Result};
use std::sync::Arc;

impl Lua {
    /// A function that may block or take long. It runs on a thread of the blocking pool, and only the task that calls it
    /// waits. If that is cancelled or killed, the function goes on to its end and its result is dropped. Where no task can
    /// wait, as under a synchronous call, it runs in place.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")] async fn main() -> neap::Result<()> {
    /// let lua = neap::Lua::new();
    /// let size = lua.create_blocking_function(|path: String| Ok(std::fs::metadata(path)?.len()))?;
    /// assert!(lua.load("return (...)('Cargo.toml')").call_async::<u64>(size).await? > 0);
    /// # Ok(()) }
    /// ```
    pub fn create_blocking_function<F, A, R>(&self, function: F) -> Result<Function>
    where
        F: Fn(A) -> Result<R> + Send + Sync + 'static,
        A: FromLuaMulti + Send + 'static,
        R: IntoLuaMulti + Send + 'static,
    {
        let function = Arc::new(function);
        self.create_async_function(move |lua, arguments| {
            let function = function.clone();
            async move {
                if !lua.with(|call| call.can_wait())? {
                    return function(arguments);
                }
                let outcome = neap_std::host::pool::run(move || catch(|| function(arguments))).await;
                outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            }
        })
    }

    /// Queues a future as a task, which is polled whenever the isolate is driven, by a call or by [`Lua::step`]. See
    /// [`Channel`](crate::Channel).
    pub fn spawn_future<R>(&self, future: impl Future<Output = Result<R>> + Send + 'static) -> Result<AsyncCall<R>>
    where
        R: IntoLuaMulti + FromLuaMulti + 'static,
    {
        let future = once(future);
        let function = self.create_async_function(move |_, ()| {
            let future = future();
            async { future?.await }
        })?;
        function.spawn(())
    }
}
