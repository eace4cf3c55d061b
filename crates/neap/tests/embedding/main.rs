//! The crate as a host uses it.

mod c_modules;
mod calls;
mod channels;
#[cfg(feature = "tokio")]
mod children;
mod fibers;
mod frozen;
mod functions;
mod hooks;
mod host_fibers;
mod isolates;
mod library_rule;
mod limits;
mod loading;
mod local;
mod macros;
mod memory;
mod other_coroutines;
mod ported;
mod recovery;
mod sandbox;
mod scopes;
mod serde;
mod soundness;
mod userdata;
mod values;

use neap::{LocalLua, Lua, LuaOptions, Result};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Runs a test in a plain isolate, in one that compiles early, and in one that collects and moves its stack at every check.
fn each(test: impl Fn(Lua) -> Result<()>) -> Result<()> {
    modes().try_for_each(|options| test(Lua::new_with(options)))
}

fn each_local(test: impl Fn(LocalLua) -> Result<()>) -> Result<()> {
    modes().try_for_each(|options| test(LocalLua::new_with(options)))
}

fn modes() -> impl Iterator<Item = LuaOptions> {
    [LuaOptions::new(), LuaOptions::new().hasty(), LuaOptions::new().stress().slice(7)].into_iter()
}

fn block_on<F: Future>(future: F) -> F::Output {
    tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap().block_on(future)
}

#[track_caller]
fn fails<T>(outcome: Result<T>, text: &str) {
    let message = outcome.err().expect("it should have failed").to_string();
    assert!(message.contains(text), "{message}");
}

/// Counts the drops of its tokens.
#[derive(Clone, Default)]
struct Drops(Arc<AtomicUsize>);

struct Token(Drops);

impl Drops {
    fn token(&self) -> Token {
        Token(self.clone())
    }

    fn count(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        self.0.0.fetch_add(1, Ordering::Relaxed);
    }
}

impl neap::UserData for Token {}
