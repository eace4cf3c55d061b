//! What the host loads, and the limits on compiling it.

use crate::{block_on, each, fails};
use neap::{Chunk, ChunkMode, Error, Function, Limits, Lua, LuaOptions, Result, Rights};
use std::path::Path;
use std::time::Duration;

/// `code`, after enough statements to be compiled in steps.
fn long(statements: usize, code: &str) -> String {
    format!("local x = 0 {} {code}", "x = x + 1 ".repeat(statements))
}

#[test]
fn a_long_source_behaves_as_a_short_one_does() -> Result<()> {
    each(|lua| {
        assert_eq!(lua.load(long(300, "return x, ...")).call::<(i64, String)>("a")?, (300, "a".into()));
        assert_eq!(block_on(lua.load(long(300, "return x + ...")).call_async::<i64>(1))?, 301);
        assert_eq!(lua.load(long(300, "return x")).eval::<i64>()?, 300);
        assert_eq!(block_on(lua.load("1 + ".repeat(600) + "1").eval_async::<i64>())?, 601);
        for (open, close) in [("#'", "'"), ("#[[", "]]"), ("--[[", "]] x = 3000 return x"), ("--", "\n3000")] {
            assert_eq!(lua.load(format!("{open}{}{close}", "a ".repeat(1500))).eval::<i64>()?, 3000);
        }
        let environment = lua.create_table_from([("own", 5)])?;
        let function = lua.load(long(300, "return own")).set_environment(environment).into_function()?;
        assert_eq!(function.call::<i64>(())?, 5);
        for statements in [0, 300] {
            let function = block_on(lua.load(long(statements, "return math.pi")).into_function_async())?;
            assert!(Lua::new().load(function.to_compiled().unwrap()).eval::<f64>()? > 3.0);
            let unfinished = || lua.load(long(statements, "if")).set_name("=upload");
            for error in [unfinished().exec().unwrap_err(), block_on(unfinished().eval_async::<()>()).unwrap_err()] {
                let Error::SyntaxError { message, incomplete_input: true } = error else { panic!("{error}") };
                assert_eq!(message, "upload:1: unexpected symbol near <eof>");
            }
            let error = lua.load(long(statements, "error 'late'")).set_name("=upload").exec().unwrap_err().to_string();
            assert!(error.ends_with("[C]: in function 'error'\n\tupload:1: in main chunk"), "{error}");
        }
        Ok(())
    })
}

#[test]
fn compiling_spends_the_limits_of_its_call() -> Result<()> {
    let source = long(100_000, "return x");
    let limits = [
        (Limits::new().reductions(20_000), "limit on reductions"),
        (Limits::new().time(Duration::ZERO), "timeout"),
        (Limits::new().memory(100_000), "not enough memory"),
    ];
    let ways: [fn(Chunk<'_>) -> Result<()>; 3] =
        [|chunk| chunk.exec(), |chunk| chunk.into_function().map(drop), |chunk| block_on(chunk.eval_async())];
    for (limits, error) in limits {
        for way in ways {
            let lua = Lua::new_with(LuaOptions::new().call_limits(limits));
            fails(way(lua.load(&source)), error);
            assert!(lua.usage()?.reductions < 100_000, "it was compiled to its end");
        }
    }
    Ok(())
}

#[test]
fn other_calls_run_while_a_source_compiles() -> Result<()> {
    let lua = Lua::new();
    let mut slow = lua.load(long(20_000, "")).into_function_async().start()?;
    assert_eq!(block_on(lua.load("6 * 7").eval_async::<i64>())?, 42);
    assert!(slow.try_take().is_none());
    block_on(slow).map(drop)
}

#[test]
fn a_binary_chunk_loads_only_when_asked_for() -> Result<()> {
    let (lua, trusting) = (Lua::new(), Lua::new_with(LuaOptions::new().grant(Rights::BINARY_CHUNKS)));
    for statements in [1, 1000] {
        let bytes = lua.load(long(statements, "return x")).into_function()?.dump(false);
        assert_eq!(lua.load(&bytes).set_mode(ChunkMode::Binary).eval::<usize>()?, statements);
        assert_eq!(trusting.load(&bytes).eval::<usize>()?, statements);
        fails(lua.load(&bytes).exec(), "without ChunkMode::Binary");
        fails(trusting.load(&bytes).set_mode(ChunkMode::Text).exec(), "binary chunk (mode is 't')");
        fails(trusting.load(&bytes[..bytes.len() - 1]).exec(), "truncated");
    }
    fails(lua.load(b"return").set_mode(ChunkMode::Binary).exec(), "text chunk (mode is 'b')");
    assert!(lua.load("print").eval::<Function>()?.dump(false).is_empty());
    assert!(lua.load("function() end").eval::<Function>()?.to_compiled().is_none());
    Ok(())
}

#[test]
fn a_file_that_cannot_be_loaded_is_named() {
    let lua = Lua::new_with(LuaOptions::new().limits(Limits::new().memory(1 << 20)));
    let error = lua.load(Path::new("no/such.lua")).exec().unwrap_err();
    assert!(error.to_string().starts_with("cannot read no/such.lua: No such file"), "{error}");
    assert_eq!(error.downcast_ref::<std::io::Error>().map(|error| error.kind()), Some(std::io::ErrorKind::NotFound));
    fails(lua.load(Path::new("/dev/zero")).exec(), "/dev/zero is longer than 1048576 bytes");
}
