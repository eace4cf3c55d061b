//! Looking at the stack of the running task, and hooks.

mod hooks;

pub use hooks::{HookTriggers, VmState};

use crate::error::text;
use crate::root::Root;
use crate::{Function, Lua};
use neap_vm::api::{Activation, Call};
use neap_vm::compiler::{self, short_source};
use std::borrow::Cow;

/// One level of the stack, as `debug.getinfo` describes it.
pub struct Debug<'a> {
    lua: &'a Lua,
    level: usize,
    event: DebugEvent,
}

/// Why a hook was called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DebugEvent {
    Call,
    Ret,
    TailCall,
    Line,
    Count,
    /// No hook: it is from [`Lua::inspect_stack`].
    Unknown,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DebugNames<'a> {
    /// What its caller knows the function as.
    pub name: Option<Cow<'a, str>>,
    /// Such as `global`, `local`, `method` or `field`.
    pub name_what: Option<&'static str>,
}

/// All but `what` are `None` for a built-in or a host function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DebugSource<'a> {
    /// The chunk's name.
    pub source: Option<Cow<'a, str>>,
    /// The same, as messages show it.
    pub short_src: Option<Cow<'a, str>>,
    pub line_defined: Option<usize>,
    pub last_line_defined: Option<usize>,
    /// `Lua`, `main` or `C`.
    pub what: &'static str,
}

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct DebugStack {
    pub num_upvalues: u8,
    pub num_params: u8,
    pub is_vararg: bool,
}

impl DebugSource<'_> {
    pub(crate) fn of(code: Option<&compiler::Function>) -> Self {
        let source = code.and_then(|code| code.source.as_deref());
        DebugSource {
            source: source.map(|source| text(source).into()),
            short_src: source.map(|source| text(&short_source(source)).into()),
            line_defined: code.map(|code| code.first_line as usize),
            last_line_defined: code.map(|code| code.last_line as usize),
            what: code.map_or("C", |code| if code.first_line == 0 { "main" } else { "Lua" }),
        }
    }
}

impl DebugStack {
    pub(crate) fn of(code: Option<&compiler::Function>) -> Self {
        DebugStack {
            num_upvalues: code.map_or(0, |code| code.upvalues.len() as u8),
            num_params: code.map_or(0, |code| code.parameters),
            is_vararg: code.is_none_or(|code| code.is_vararg),
        }
    }
}

impl Debug<'_> {
    fn look<R>(&self, look: impl for<'h> FnOnce(&mut Call<'h>, Activation<'h>) -> Option<R>) -> Option<R> {
        let seen = self.lua.with(|call| {
            let thread = (!call.is_outside()).then(|| call.running_thread())?;
            let activation = call.activation(thread, self.level)?;
            look(call, activation)
        });
        seen.ok().flatten()
    }

    pub fn event(&self) -> DebugEvent {
        self.event
    }

    /// # Panics
    /// From another thread than the one that it was given to.
    pub fn function(&self) -> Function {
        let function = self.look(|call, activation| Some(Function(Root::new(self.lua, call, activation.function()))));
        function.expect("the level is on the stack")
    }

    pub fn names(&self) -> DebugNames<'_> {
        let origin = self.look(|call, activation| activation.name(call));
        let (name, name_what) = origin.map(|origin| (text(&origin.name).into(), origin.kind)).unzip();
        DebugNames { name, name_what }
    }

    pub fn source(&self) -> DebugSource<'_> {
        DebugSource::of(self.function().code().as_deref())
    }

    pub fn stack(&self) -> DebugStack {
        DebugStack::of(self.function().code().as_deref())
    }

    pub fn current_line(&self) -> Option<usize> {
        self.look(|_, activation| activation.line()).map(|line| line as usize)
    }

    pub fn is_tail_call(&self) -> bool {
        self.look(|_, activation| Some(activation.is_tail_call())).unwrap_or(false)
    }
}

impl Lua {
    /// Level 0 is the host function that asks, and 1 its caller. `None` if there is no such level.
    ///
    /// ```
    /// let lua = neap::Lua::new();
    /// let line = lua.create_function(|lua, ()| Ok(lua.inspect_stack(1, |caller| caller.current_line()).flatten()))?;
    /// assert_eq!(lua.load("local line = ...\n return (line())").call::<usize>(line)?, 2);
    /// # Ok::<(), neap::Error>(())
    /// ```
    pub fn inspect_stack<R>(&self, level: usize, inspect: impl FnOnce(&Debug<'_>) -> R) -> Option<R> {
        let debug = Debug { lua: self, level, event: DebugEvent::Unknown };
        debug.look(|_, _| Some(())).map(|()| inspect(&debug))
    }
}
