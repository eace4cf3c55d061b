//! `luau-run [--native] [--interrupt | --timer] [--limit SLICES] FILE [ARGS...]`
//!
//! Runs a Lua file on Luau at optimisation level 2 with the sandbox (safeenv) on.
//!
//! * `--native`: compile every chunk with Luau's native code generator.
//! * `--interrupt`: a raw C-ABI countdown callback (not mlua's wrapper), called at every
//!   safepoint; a slice ends each 10 000 calls.
//! * `--timer`: no callback until a second thread arms one, each millisecond.
//! * `--limit N`: raise the error "interrupted" once N slices have ended.
//!
//! Scripts get `arg`, `...`, `io.write`, `io.readfile(path)`, `os.exit`, a minimal `package`
//! and a `require` that looks beside FILE and then along `LUA_PATH`.

#![allow(unsafe_op_in_unsafe_fn)]

use mlua::{Function, Lua, LuaString, Result, Value, Variadic, VmState, chunk::Compiler, ffi};
use std::io::Write;
use std::os::raw::c_int;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

const SLICE: u64 = 10_000;
// Only the VM's thread touches these; relaxed loads and stores are plain moves.
static COUNTDOWN: AtomicU64 = AtomicU64::new(SLICE);
static SLICES_LEFT: AtomicU64 = AtomicU64::new(u64::MAX);

/// Ends a slice; true when the limit is spent.
fn end_slice() -> bool {
    let left = SLICES_LEFT.load(Relaxed).saturating_sub(1);
    SLICES_LEFT.store(left, Relaxed);
    left == 0
}

#[cold]
#[inline(never)]
unsafe fn countdown_expired(state: *mut ffi::lua_State, gc: c_int) {
    COUNTDOWN.store(SLICE, Relaxed);
    // A call made by the collector (gc >= 0) must not raise.
    if gc < 0 && end_slice() {
        ffi::lua_rawcheckstack(state, 2);
        ffi::lua_pushstring(state, c"interrupted".as_ptr());
        ffi::lua_error(state);
    }
}

unsafe extern "C-unwind" fn countdown(state: *mut ffi::lua_State, gc: c_int) {
    let left = COUNTDOWN.load(Relaxed) - 1;
    COUNTDOWN.store(left, Relaxed);
    if left == 0 {
        countdown_expired(state, gc);
    }
}

const PRELUDE: &str = r#"
local loadfile, path = ...
local loaded = package.loaded
return function(name)
    if loaded[name] ~= nil then return loaded[name] end
    local stem = name:gsub("%.", "/")
    for template in path:gmatch("[^;]+") do
        local chunk = loadfile((template:gsub("%?", function() return stem end)))
        if chunk then
            local module = chunk(name)
            if module ~= nil then loaded[name] = module end
            if loaded[name] == nil then loaded[name] = true end
            return loaded[name]
        end
    end
    error("module '" .. name .. "' not found", 2)
end
"#;

fn load_file(lua: &Lua, path: &str) -> Result<Option<Function>> {
    let Ok(mut source) = std::fs::read(path) else { return Ok(None) };
    if source.starts_with(b"#!") {
        source[..2].copy_from_slice(b"--");
    }
    lua.load(source).set_name(format!("@{path}")).into_function().map(Some)
}

fn usage() -> ! {
    eprintln!("usage: luau-run [--native] [--interrupt | --timer] [--limit SLICES] FILE [ARGS...]");
    std::process::exit(2)
}

fn run() -> Result<()> {
    let (mut native, mut interrupt, mut timer) = (false, false, false);
    let mut argv = std::env::args().skip(1);
    let file = loop {
        let word = argv.next().unwrap_or_else(|| usage());
        match word.as_str() {
            "--native" => native = true,
            "--interrupt" => interrupt = true,
            "--timer" => timer = true,
            "--limit" => {
                let slices = argv.next().and_then(|n| n.parse().ok());
                SLICES_LEFT.store(slices.unwrap_or_else(|| usage()), Relaxed)
            }
            flag if flag.starts_with("--") => usage(),
            _ => break word,
        }
    };
    let args: Vec<String> = argv.collect();
    if interrupt && timer {
        usage();
    }
    if native && unsafe { ffi::luau_codegen_supported() } == 0 {
        return Err(mlua::Error::runtime("no native code generator for this CPU"));
    }

    let lua = Lua::new();
    lua.enable_jit(native);
    lua.set_compiler(Compiler::new().set_optimization_level(2).set_type_info_level(native as u8));

    let globals = lua.globals();
    let arg = lua.create_sequence_from(args.iter().map(String::as_str))?;
    arg.raw_set(0, file.as_str())?;
    globals.set("arg", arg)?;

    let io = lua.create_table()?;
    let write = |_: &Lua, parts: Variadic<LuaString>| {
        let mut out = std::io::stdout().lock();
        for part in parts {
            out.write_all(&part.as_bytes())?;
        }
        Ok(out.flush()?)
    };
    io.set("write", lua.create_function(write)?)?;
    let readfile = |lua: &Lua, path: String| lua.create_string(std::fs::read(path)?);
    io.set("readfile", lua.create_function(readfile)?)?;
    globals.set("io", io)?;
    // The stock `print` buffers in C, which would reorder it against `io.write`.
    let print = lua.load(
        "local write, tostring = io.write, tostring
         return function(...)
             local parts = table.pack(...)
             for i = 1, parts.n do parts[i] = tostring(parts[i]) end
             write(table.concat(parts, '\\t'), '\\n')
         end",
    );
    globals.set("print", print.eval::<Function>()?)?;
    let exit = |_: &Lua, code: Option<i32>| -> Result<()> { std::process::exit(code.unwrap_or(0)) };
    globals.get::<mlua::Table>("os")?.set("exit", lua.create_function(exit)?)?;

    let dir = Path::new(&file).parent().filter(|d| !d.as_os_str().is_empty());
    let dir = dir.unwrap_or(Path::new(".")).display();
    let path = format!("{dir}/?.lua;{}", std::env::var("LUA_PATH").unwrap_or_default());
    let (package, loaded) = (lua.create_table()?, lua.create_table()?);
    for name in ["coroutine", "debug", "io", "math", "os", "string", "table"] {
        loaded.set(name, globals.get::<Value>(name)?)?;
    }
    package.set("loaded", loaded)?;
    package.set("path", path.as_str())?;
    package.set("config", "/\n;\n?\n!\n-\n")?;
    globals.set("package", package)?;
    let loadfile = lua.create_function(|lua, path: String| load_file(lua, &path))?;
    globals.set("require", lua.load(PRELUDE).call::<Value>((loadfile, path))?)?;

    lua.sandbox(true)?;
    if interrupt {
        // SAFETY: the callback table lives as long as the state, and no Lua code is running.
        unsafe { lua.exec_raw::<()>((), |state| (*ffi::lua_callbacks(state)).interrupt = Some(countdown))? };
    }
    if timer {
        let handle = lua.set_interrupt_oneshot(|_| match end_slice() {
            true => Err(mlua::Error::runtime("interrupted")),
            false => Ok(VmState::Continue),
        });
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(Duration::from_millis(1));
                handle.arm();
            }
        });
    }

    let main = load_file(&lua, &file)?.ok_or_else(|| mlua::Error::runtime(format!("cannot read {file}")))?;
    main.call(Variadic::from_iter(args))
}

fn main() {
    if let Err(error) = run() {
        eprintln!("luau-run: {error}");
        std::process::exit(1);
    }
}
