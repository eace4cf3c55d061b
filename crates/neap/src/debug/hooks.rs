//! Rust functions that are called as scripts run.

use super::{Debug, DebugEvent};
use crate::{Function, Lua, Nil, Result, Thread};
use neap_vm::api::{self, Call, Flow, HookEvents, Native};
use neap_vm::builtins::{IS_YIELDABLE, YIELD};
use neap_vm::native;

/// When a hook is called.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HookTriggers {
    pub on_calls: bool,
    pub on_returns: bool,
    pub every_line: bool,
    /// Counted for each coroutine, in neap's instructions, which are not quite stock Lua's.
    pub every_nth_instruction: Option<u32>,
}

impl HookTriggers {
    pub const ON_CALLS: HookTriggers = HookTriggers::new().on_calls();
    pub const ON_RETURNS: HookTriggers = HookTriggers::new().on_returns();
    pub const EVERY_LINE: HookTriggers = HookTriggers::new().every_line();

    pub const fn new() -> HookTriggers {
        HookTriggers { on_calls: false, on_returns: false, every_line: false, every_nth_instruction: None }
    }

    pub const fn on_calls(self) -> HookTriggers {
        HookTriggers { on_calls: true, ..self }
    }

    pub const fn on_returns(self) -> HookTriggers {
        HookTriggers { on_returns: true, ..self }
    }

    pub const fn every_line(self) -> HookTriggers {
        HookTriggers { every_line: true, ..self }
    }

    pub const fn every_nth_instruction(self, count: u32) -> HookTriggers {
        HookTriggers { every_nth_instruction: Some(count), ..self }
    }

    fn events(self) -> HookEvents {
        let count = self.every_nth_instruction.unwrap_or(0);
        HookEvents { calls: self.on_calls, returns: self.on_returns, lines: self.every_line, count }
    }
}

impl std::ops::BitOr for HookTriggers {
    type Output = HookTriggers;

    fn bitor(self, other: HookTriggers) -> HookTriggers {
        HookTriggers {
            on_calls: self.on_calls | other.on_calls,
            on_returns: self.on_returns | other.on_returns,
            every_line: self.every_line | other.every_line,
            every_nth_instruction: self.every_nth_instruction.or(other.every_nth_instruction),
        }
    }
}

impl std::ops::BitOrAssign for HookTriggers {
    fn bitor_assign(&mut self, other: HookTriggers) {
        *self = *self | other;
    }
}

/// What the hooked code does next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VmState {
    Continue,
    /// A coroutine yields no values. Outside one, this is `Continue`.
    Yield,
}

/// The root of the function that [`Lua::set_hook`] has made, and its events.
#[derive(Default)]
struct Standing(Option<(u32, HookEvents)>);

/// A coroutine that was suspended when the hook changed catches up here.
static STANDING: Native = native!("", |call| {
    let (thread, standing) = (call.running_thread(), call.state::<Standing>().0);
    match standing {
        Some((root, events)) if thread.hook().is_some_and(|(_, own)| own == events) => consult(call, call.root(root)),
        _ => {
            thread.set_hook(call, standing.map(|(_, events)| ((&STANDING).into(), events)));
            call.pause_then(|_| Ok(Flow::returning(0)))
        }
    }
})
.hidden();

/// For one coroutine. Its first upvalue is the host's function.
static OWN: Native = native!("", |call| consult(call, call.upvalue(0))).hidden();

/// Tells the host's function the name of the event, and yields if that says so.
fn consult<'h>(call: &mut Call<'h>, function: api::Value<'h>) -> api::Result<Flow> {
    let at = call.prepare_call(function);
    call.push(call.get(0));
    call.call_then(at, |call| {
        if !call.take_result().is_truthy() {
            return Ok(Flow::returning(0));
        }
        let at = call.prepare_call(IS_YIELDABLE);
        call.call_then(at, |call| {
            if !call.take_result().is_truthy() {
                return Ok(Flow::returning(0));
            }
            let at = call.prepare_call(YIELD);
            call.call_then(at, Call::return_results)
        })
    })
}

impl Lua {
    fn create_hook(&self, hook: impl Fn(&Lua, &Debug<'_>) -> Result<VmState> + Send + 'static) -> Result<Function> {
        self.create_function(move |lua, event: String| {
            let event = match event.as_str() {
                "call" => DebugEvent::Call,
                "return" => DebugEvent::Ret,
                "tail call" => DebugEvent::TailCall,
                "line" => DebugEvent::Line,
                _ => DebugEvent::Count,
            };
            Ok(hook(lua, &Debug { lua, level: 1, event })? == VmState::Yield)
        })
    }

    fn replace_hook(&self, hook: Option<(Function, HookEvents)>) -> Result<()> {
        self.visit(|entry| {
            entry.with_vm(|vm| vm.set_standing_hook(hook.as_ref().map(|(_, events)| (&STANDING, *events))));
            entry.with(|call| {
                let standing = hook.as_ref().map(|(function, events)| {
                    let function = function.0.get(call);
                    (call.add_root(function), *events)
                });
                let replaced = std::mem::replace(&mut call.state::<Standing>().0, standing);
                replaced.into_iter().for_each(|(root, _)| call.remove_root(root));
            });
        })
    }

    /// Has `hook` called in every task, and in every coroutine that is made from now on. Hooked code is interpreted, and
    /// slowly. The hook's error is raised in that code, where `pcall` can catch it, so stop a script with
    /// [`Limits`](crate::Limits) instead.
    ///
    /// ```
    /// use neap::{HookTriggers, Lua, VmState};
    ///
    /// let (lua, (sender, lines)) = (Lua::new(), std::sync::mpsc::channel());
    /// lua.set_hook(HookTriggers::EVERY_LINE, move |_, place| {
    ///     sender.send(place.current_line()).unwrap();
    ///     Ok(VmState::Continue)
    /// })?;
    /// lua.load("if ... then\n x = 1\n end\n x = 2").exec()?;
    /// assert_eq!(lines.try_iter().flatten().collect::<Vec<_>>(), [1, 4]);
    /// # Ok::<(), neap::Error>(())
    /// ```
    pub fn set_hook<F>(&self, triggers: HookTriggers, hook: F) -> Result<()>
    where
        F: Fn(&Lua, &Debug<'_>) -> Result<VmState> + Send + 'static,
    {
        self.replace_hook(Some((self.create_hook(hook)?, triggers.events())))
    }

    /// The same as [`Lua::set_hook`], since an isolate has no main coroutine.
    pub fn set_global_hook<F>(&self, triggers: HookTriggers, hook: F) -> Result<()>
    where
        F: Fn(&Lua, &Debug<'_>) -> Result<VmState> + Send + 'static,
    {
        self.set_hook(triggers, hook)
    }

    pub fn remove_hook(&self) {
        // An isolate that cannot be entered calls no hook.
        let _ = self.replace_hook(None);
    }

    pub fn remove_global_hook(&self) {
        self.remove_hook();
    }
}

impl Thread {
    fn replace_hook(&self, hook: Option<(Function, HookEvents)>) -> Result<()> {
        self.0.with(|call, own| {
            let hook = hook.as_ref().map(|(function, events)| (function.0.get(call), *events));
            own.as_thread().into_iter().for_each(|own| own.set_hook(call, hook));
        })
    }

    /// As [`Lua::set_hook`], for this coroutine alone. If it is running, the hook starts by the end of its slice.
    pub fn set_hook<F>(&self, triggers: HookTriggers, hook: F) -> Result<()>
    where
        F: Fn(&Lua, &Debug<'_>) -> Result<VmState> + Send + 'static,
    {
        let function = self.0.lua.closure(&OWN, (self.0.lua.create_hook(hook)?, Nil, Nil))?;
        self.replace_hook(Some((function, triggers.events())))
    }

    pub fn remove_hook(&self) {
        let _ = self.replace_hook(None);
    }
}
