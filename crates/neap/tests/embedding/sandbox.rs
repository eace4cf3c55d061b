use crate::fails;
use neap::{CompiledChunk, Lua, LuaOptions, Output, Result, Rights};
use std::sync::mpsc::channel;

fn members(lua: &Lua, table: &str) -> Result<String> {
    let code = format!(
        "local t = {{}} for k in pairs({table}) do t[#t + 1] = k end table.sort(t) return table.concat(t, ' ')"
    );
    lua.load(code).eval()
}

#[test]
fn a_new_isolate_reaches_nothing_outside() -> Result<()> {
    let lua = Lua::new();
    assert_eq!(members(&lua, "io")?, "type write");
    assert_eq!(members(&lua, "getmetatable(io.write()).__index")?, "flush write");
    assert_eq!(members(&lua, "os")?, "clock date difftime setlocale time");
    assert_eq!(members(&lua, "debug")?, "traceback");
    assert_eq!(members(&lua, "package")?, "config loaded preload searchers");
    assert!(lua.load("not dofile and not loadfile and #package.searchers == 1").eval::<bool>()?);
    fails(lua.load("assert(load(string.dump(function() end)))").exec(), "binary chunk in a sandbox");
    fails(lua.load("require 'neap.net'").exec(), "module 'neap.net' not found");
    lua.load("require 'neap.task'").exec()
}

#[test]
fn each_grant_opens_its_own_part() -> Result<()> {
    let probe =
        "io.open ~= nil, io.popen ~= nil, os.getenv ~= nil, debug.sethook ~= nil, load(string.dump(load '')) ~= nil";
    let rights = [Rights::FILES, Rights::PROCESSES, Rights::ENVIRONMENT, Rights::DEBUG, Rights::BINARY_CHUNKS];
    for right in rights {
        let seen: neap::Variadic<bool> = Lua::new_with(LuaOptions::new().grant(right)).load(probe).eval()?;
        assert_eq!(*seen, rights.map(|other| other == right));
    }
    Ok(())
}

#[test]
fn modules_that_are_made_late_look_as_if_they_had_been_there() -> Result<()> {
    let everything = members(&Lua::new(), "_G")?;
    for name in everything.split(' ') {
        assert!(Lua::new().load(format!("(function() return {name} ~= nil end)()")).eval::<bool>()?, "{name}");
        assert!(Lua::new().globals().contains_key(name)?, "{name}");
    }
    for code in
        ["('a'):upper() == 'A'", "'1' + 1 == 2", "getmetatable('')", "_ENV['ma' .. 'th']", "load('return os')()"]
    {
        assert!(Lua::new().load(code).eval::<bool>()?, "{code}");
    }
    let lua = Lua::new();
    lua.load("math = nil").exec()?;
    lua.globals().set("print", 1)?;
    assert!(lua.load("_G.math == nil and print == 1 and package.loaded.math.pi").eval::<bool>()?);
    assert_eq!(Lua::new().globals().pairs::<String, neap::Value>().count(), everything.split(' ').count());
    Ok(())
}

#[test]
fn modules_come_from_the_host() -> Result<()> {
    let lua = Lua::new();
    lua.register_module("answer", 42)?;
    lua.set_resolver(|name| name.strip_prefix("lua:").map(|code| CompiledChunk::new("=module", code)).transpose())?;
    assert_eq!(lua.load("require 'answer' + require 'lua:return #...'").eval::<i64>()?, 57);
    fails(lua.load("require 'other'").exec(), "no module 'other' from the host");
    fails(lua.load("require 'lua:('").exec(), "syntax error: module:1:");
    Ok(())
}

#[test]
fn failures_that_nobody_takes_go_to_the_sink() -> Result<()> {
    let (lua, (sender, receiver)) = (Lua::new(), channel());
    lua.set_output(usize::MAX, move |output| {
        if let Output::Failure(text) = output {
            sender.send(String::from_utf8_lossy(text).into_owned()).unwrap();
        }
    })?;
    let _call = lua.load("require('neap.task').spawn(error, 'lost')").exec_async().start()?;
    lua.step(1000)?;
    assert!(receiver.try_recv().unwrap().contains("failed: lost"));
    Ok(())
}

#[cfg(feature = "tokio")]
#[tokio::test]
async fn granted_sockets_wait_on_the_hosts_executor() -> Result<()> {
    let code = "local net, task = require 'neap.net', require 'neap.task'
        local listener <close> = assert(net.listen('127.0.0.1', 0))
        task.spawn(function() local client <close> = assert(net.connect('127.0.0.1', listener:port())) client:write('hello') end)
        local server <close> = assert(listener:accept())
        return server:read('a')";
    let lua = Lua::new_with(LuaOptions::new().grant(Rights::NETWORK));
    assert_eq!(lua.load(code).eval_async::<String>().await?, "hello");
    Ok(())
}

#[test]
fn output_is_shown_as_text_and_a_new_sink_has_a_new_cap() -> Result<()> {
    let (lua, (sender, receiver)) = (Lua::new(), channel());
    for _ in 0..2 {
        let sender = sender.clone();
        lua.set_output(3, move |output| sender.send(format!("{output} {output:?}")).unwrap())?;
        lua.load("io.write('a\\xffbc') print 'dropped'").exec()?;
        assert_eq!(receiver.try_iter().collect::<Vec<_>>(), ["a\u{fffd}b Text(\"a\\xffb\")"]);
    }
    Ok(())
}

#[test]
fn a_resolver_may_run_lua_that_requires_another_module() -> Result<()> {
    let lua = Lua::new();
    let translate: neap::Function = lua.load("function() return require 'helper' end").eval()?;
    lua.set_resolver(move |name| {
        let source = if name == "helper" { "return 'return 7'".into() } else { translate.call::<String>(())? };
        neap::CompiledChunk::new(name, source).map(Some)
    })?;
    assert_eq!(lua.load("(require 'main')").eval::<i64>()?, 7);
    Ok(())
}
