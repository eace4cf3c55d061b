//! Runs one script on neap and on stock Lua.

use crate::Datum;
use neap::{ClockKind, CompiledChunk, Error, Limits, LuaOptions};
use std::cell::OnceCell;
use std::sync::LazyLock;
use tokio::runtime::{Builder, Runtime};

const NAME: &str = "=script";
const MEMORY_BYTES: usize = 2 << 20;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Builder::new_current_thread().enable_time().build().unwrap());

thread_local! {
    /// A process has one script.
    static STOCK: (mlua::Lua, OnceCell<mlua::Function>) = (mlua::Lua::new(), OnceCell::new());
}

fn allowing_leaks<T>(run: impl FnOnce() -> T) -> T {
    unsafe extern "C" {
        safe fn __lsan_disable();
        safe fn __lsan_enable();
    }
    __lsan_disable();
    let result = run();
    __lsan_enable();
    result
}

/// A sandbox on the interpreter, in which no wait takes time.
pub fn options() -> LuaOptions {
    LuaOptions::new().jit(false).clock(ClockKind::Virtual)
}

#[derive(Debug, PartialEq)]
pub struct Answer {
    pub values: Vec<Datum>,
    pub reductions: u64,
}

/// Lua code that takes data and returns data. An error that it does not catch is a fault.
pub struct Script {
    source: &'static str,
    chunk: CompiledChunk,
    reductions: u64,
}

/// The two crates have the same names.
macro_rules! conversions {
    ($api:ident) => {
        impl $api::IntoLua for Datum {
            fn into_lua(self, lua: &$api::Lua) -> $api::Result<$api::Value> {
                Ok(match self {
                    Datum::Nil => $api::Value::Nil,
                    Datum::Boolean(boolean) => $api::Value::Boolean(boolean),
                    Datum::Integer(integer) => $api::Value::Integer(integer),
                    Datum::Float(bits) => $api::Value::Number(f64::from_bits(bits)),
                    Datum::Text(text) => $api::Value::String(lua.create_string(text)?),
                })
            }
        }

        impl $api::FromLua for Datum {
            fn from_lua(value: $api::Value, _: &$api::Lua) -> $api::Result<Datum> {
                Ok(match value {
                    $api::Value::Nil => Datum::Nil,
                    $api::Value::Boolean(boolean) => Datum::Boolean(boolean),
                    $api::Value::Integer(integer) => Datum::Integer(integer),
                    $api::Value::Number(float) => Datum::Float(if float.is_nan() { f64::NAN } else { float }.to_bits()),
                    $api::Value::String(text) => Datum::Text(text.as_bytes().to_vec()),
                    other => Datum::Text(other.type_name().into()),
                })
            }
        }
    };
}

conversions!(neap);
conversions!(mlua);

impl Script {
    pub fn new(source: &'static str, reductions: u64) -> Script {
        // The first isolate makes what all have in common, which is never freed.
        allowing_leaks(|| drop(neap::Lua::new()));
        Script { source, chunk: CompiledChunk::new(NAME, source).unwrap(), reductions }
    }

    /// `None` if it has met a limit.
    pub fn on_neap(&self, options: LuaOptions, arguments: &[Datum]) -> Option<Answer> {
        self.on_neap_within(MEMORY_BYTES, options, arguments)
    }

    fn on_neap_within(&self, bytes: usize, options: LuaOptions, arguments: &[Datum]) -> Option<Answer> {
        let lua = neap::Lua::new_with(options.limits(Limits::new().reductions(self.reductions).memory(bytes)));
        lua.set_output(0, |_| {}).unwrap();
        let mut call =
            lua.load(&self.chunk).call_async::<neap::Variadic<Datum>>(neap::Variadic::from_iter(arguments.to_vec()));
        match RUNTIME.block_on(&mut call) {
            Ok(values) if values.iter().any(|value| value.contains("not enough memory")) => None,
            Ok(values) => Some(Answer { values: values.to_vec(), reductions: call.reductions() }),
            Err(Error::ReductionLimit { .. } | Error::MemoryError(_)) => None,
            Err(error) => panic!("{error}\nwith {arguments:?}"),
        }
    }

    /// The same, checking that pauses and collections change neither the values nor the charge.
    pub fn on_neap_with_pauses(&self, arguments: &[Datum]) -> Option<Vec<Datum>> {
        let both = |bytes| {
            let whole = self.on_neap_within(bytes, options(), arguments)?;
            // Stress is too slow for every input.
            let options = if whole.reductions % 8 == 0 { options().stress() } else { options() };
            Some((self.on_neap_within(bytes, options.slice(3), arguments)?, whole))
        };
        let (paused, whole) = both(MEMORY_BYTES)?;
        // A collection that the memory limit forces is charged, and a pause is one more chance to meet the limit.
        let (paused, whole) = if paused == whole { (paused, whole) } else { both(64 * MEMORY_BYTES)? };
        assert_eq!(paused, whole, "with pauses and without, for {arguments:?}");
        Some(whole.values)
    }

    pub fn on_stock(&self, arguments: &[Datum]) -> Vec<Datum> {
        let load = |lua: &mlua::Lua| lua.load(self.source).set_name(NAME).into_function().unwrap();
        let call = |function: &mlua::Function| {
            function.call::<mlua::Variadic<Datum>>(mlua::Variadic::from_iter(arguments.to_vec()))
        };
        let values = allowing_leaks(|| STOCK.with(|(lua, function)| call(function.get_or_init(|| load(lua)))));
        values.unwrap_or_else(|error| panic!("stock Lua: {error}\nwith {arguments:?}")).to_vec()
    }

    pub fn compare_with_stock(&self, arguments: &[Datum]) {
        if let Some(values) = self.on_neap_with_pauses(arguments) {
            assert_eq!(values, self.on_stock(arguments), "neap and stock Lua, for {arguments:?}");
        }
    }
}
