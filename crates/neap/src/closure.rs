//! Making functions from others, and looking into them.

use crate::convert::Deferred;
use crate::debug::{DebugSource, DebugStack};
use crate::root::Root;
use crate::{FromLua, FromLuaMulti, Function, IntoLua, IntoLuaMulti, Lua, MultiValue, Result, Table, Value};
use neap_vm::api::{self, Call, Flow, Native};
use neap_vm::native;

/// A Rust function that takes its arguments one by one, and no [`Lua`].
pub trait NativeFn<A> {
    type Output;

    fn call(&self, arguments: A) -> Self::Output;
}

/// The same, for one that changes its own state.
pub trait NativeFnMut<A> {
    type Output;

    fn call(&mut self, arguments: A) -> Self::Output;
}

macro_rules! arities {
    () => { arities!(@one); };
    ($first:ident $($rest:ident)*) => { arities!(@one $first $($rest)*); arities!($($rest)*); };
    (@one $($member:ident)*) => {
        arities!(@impl NativeFn Fn [] $($member)*);
        arities!(@impl NativeFnMut FnMut [mut] $($member)*);
    };
    (@impl $own:ident $bound:ident [$($mutable:tt)?] $($member:ident)*) => {
        #[allow(non_snake_case)]
        impl<Body: $bound($($member),*) -> R, R, $($member),*> $own<($($member,)*)> for Body {
            type Output = R;

            #[inline(always)]
            fn call(&$($mutable)? self, ($($member,)*): ($($member,)*)) -> R {
                self($($member),*)
            }
        }
    };
}

arities!(A B C D E F G H I J K L);

/// Where a function comes from. The options are `None` for a built-in or a host function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FunctionInfo {
    /// `Lua`, `main` or `C`.
    pub what: &'static str,
    pub source: Option<String>,
    /// The chunk's name, as messages show it.
    pub short_src: Option<String>,
    pub line_defined: Option<usize>,
    pub last_line_defined: Option<usize>,
    pub num_upvalues: u8,
    pub num_params: u8,
    pub is_vararg: bool,
}

/// Its upvalues are the function, a table of the first arguments, and their number.
static BOUND: Native = native!("?", call_bound);

fn call_bound(call: &mut Call<'_>) -> api::Result<Flow> {
    let ([function, bound, count], given) = (call.upvalues([0, 1, 2]), call.len());
    let count = count.as_integer().unwrap_or(0).max(0);
    let Some(bound) = bound.as_table().filter(|_| call.reserve(given.saturating_add(count as usize + 2))) else {
        return Err(call.error("too many arguments"));
    };
    let at = call.prepare_call(function);
    (1..=count).for_each(|key| call.push(bound.get_item(key)));
    (0..given).for_each(|index| call.push(call.get(index)));
    call.call_then(at, Call::return_results)
}

fn environment_index(function: api::Value<'_>) -> Option<u8> {
    (0..function.upvalue_count()).find(|&index| function.upvalue(index).is_some_and(|own| own.name == b"_ENV"))
}

impl Function {
    /// Converts to a host function, so that none has to be made beforehand.
    ///
    /// ```
    /// let lua = neap::Lua::new();
    /// lua.globals().set("area", neap::Function::wrap(|width: f64, height: f64| Ok(width * height)))?;
    /// assert_eq!(lua.load("area(2, 3)").eval::<f64>()?, 6.0);
    /// # Ok::<(), neap::Error>(())
    /// ```
    pub fn wrap<F, A, R>(function: F) -> impl IntoLua
    where
        F: NativeFn<A, Output = Result<R>> + Send + 'static,
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        Deferred(|lua: &Lua| lua.create_function(move |_, arguments| function.call(arguments)).map(Value::Function))
    }

    pub fn wrap_mut<F, A, R>(mut function: F) -> impl IntoLua
    where
        F: NativeFnMut<A, Output = Result<R>> + Send + 'static,
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        Deferred(|lua: &Lua| lua.create_function_mut(move |_, arguments| function.call(arguments)).map(Value::Function))
    }

    /// For a function that raises no error. If it gives a `Result`, scripts get the value, or nil and the error.
    pub fn wrap_raw<F, A>(function: F) -> impl IntoLua
    where
        F: NativeFn<A, Output: IntoLuaMulti> + Send + 'static,
        A: FromLuaMulti,
    {
        Deferred(|lua: &Lua| lua.create_function(move |_, arguments| Ok(function.call(arguments))).map(Value::Function))
    }

    pub fn wrap_async<F, A, R>(function: F) -> impl IntoLua
    where
        F: NativeFn<A, Output: Future<Output = Result<R>> + Send + 'static> + Send + 'static,
        A: FromLuaMulti,
        R: IntoLuaMulti + 'static,
    {
        Deferred(|lua: &Lua| lua.create_async_function(move |_, given| function.call(given)).map(Value::Function))
    }

    /// A function that calls this one with these arguments before its own.
    ///
    /// ```
    /// let lua = neap::Lua::new();
    /// let greet = lua.load("string.format").eval::<neap::Function>()?.bind("hello, %s")?;
    /// assert_eq!(greet.call::<String>("neap")?, "hello, neap");
    /// # Ok::<(), neap::Error>(())
    /// ```
    pub fn bind(&self, arguments: impl IntoLuaMulti) -> Result<Function> {
        let lua = &self.0.lua;
        let arguments: MultiValue = arguments.into_lua_multi(lua)?;
        let count = arguments.len();
        lua.closure(&BOUND, (self, lua.create_sequence_from(arguments)?, count))
    }

    /// `None` for a function that uses no global.
    pub fn environment(&self) -> Option<Table> {
        let value = self.0.with(|call, function| {
            neap_std::open(call);
            let environment = function.upvalue(environment_index(function)?)?.get();
            environment.as_table().map(|table| Table(Root::new(&self.0.lua, call, table)))
        });
        value.ok().flatten()
    }

    /// Changes it for this function alone. False if that uses no global.
    pub fn set_environment(&self, environment: Table) -> Result<bool> {
        static JOIN: Native = native!("", |call| {
            let (function, source) = (call.get(0), call.get(1).upvalue(0));
            let is_joined = environment_index(function).zip(source);
            let is_joined = is_joined.is_some_and(|(index, source)| call.join_upvalue(function, index, &source));
            call.push(is_joined);
            call.pause_then(|_| Ok(Flow::returning(1)))
        })
        .hidden();
        let source = self.0.lua.load("").set_environment(environment).into_function()?;
        self.0.lua.enter(|entry| entry.call_native(&JOIN, (self, source)))
    }

    pub fn info(&self) -> FunctionInfo {
        let code = self.code();
        let DebugSource { what, source, short_src, line_defined, last_line_defined } = DebugSource::of(code.as_deref());
        let DebugStack { num_upvalues, num_params, is_vararg } = DebugStack::of(code.as_deref());
        let [source, short_src] = [source, short_src].map(|name| name.map(Into::into));
        FunctionInfo { what, source, short_src, line_defined, last_line_defined, num_upvalues, num_params, is_vararg }
    }
}

impl Lua {
    pub(crate) fn closure(
        &self,
        native: &'static Native,
        upvalues: (impl IntoLua, impl IntoLua, impl IntoLua),
    ) -> Result<Function> {
        self.enter(|entry| {
            let first = entry.top();
            upvalues.push_all(entry)?;
            entry.with(|call| {
                let closure = call.closure(native, [0, 1, 2].map(|index| call.transferred(first + index)));
                call.transfer(closure);
            });
            Function::read(entry, Some(first + 3))
        })
    }
}
