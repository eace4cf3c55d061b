use crate::Drops;
use neap::{CompiledChunk, Function, Lua, Result};
use std::thread::scope;

/// Constants, shapes, a metatable, an inlined call and an intrinsic: all that machine code must find in each isolate.
const WORK: &str = "local Point = {} Point.__index = Point
    function Point:size() return math.abs(self.x) + #self.name end
    local sum = 0
    for i = 1, ... do sum = sum + setmetatable({ x = -i, name = 'p' .. i % 10 }, Point):size() end
    return sum";

#[test]
fn isolates_on_many_threads_share_one_chunk() -> Result<()> {
    let chunk = CompiledChunk::new("=work", WORK)?;
    // Each run is far too short to be hot by itself.
    let run = || {
        let lua = Lua::new();
        assert_eq!(lua.load(&chunk).call::<i64>(600).unwrap(), 600 * 601 / 2 + 1200);
        lua.statistics().unwrap().compiled_functions
    };
    let work = || {
        let compiled = std::iter::repeat_with(run).take(if cfg!(feature = "jit") { 200_000 } else { 50 });
        assert_eq!(compiled.filter(|count| *count > 0).take(300).count(), if cfg!(feature = "jit") { 300 } else { 0 });
    };
    scope(|scope| [(); 3].map(|()| scope.spawn(work)).into_iter().for_each(|thread| thread.join().unwrap()));
    Ok(())
}

#[cfg(feature = "jit")]
#[test]
fn isolates_pool_what_they_have_seen() -> Result<()> {
    let chunk = CompiledChunk::new("=work", "local sum, step = 0, ... for _ = 1, 300 do sum = sum + step.by end")?;
    let steps = ["{ by = 1 }", "{ by = 0.5 }", "{ other = 1, by = 2 }"];
    let run = |step: &str| -> Result<_> {
        let lua = Lua::new_with(neap::LuaOptions::new().hasty());
        lua.load(&chunk).call::<()>(lua.load(step).eval::<neap::Table>()?)?;
        lua.statistics().map(|statistics| statistics.compiled_exits)
    };
    // Each isolate meets only one kind of step, and all but the first start out in compiled code.
    steps.iter().try_for_each(|step| run(step).map(drop))?;
    assert_eq!(steps.map(|step| run(step).unwrap()), [0; 3]);
    Ok(())
}

#[test]
fn threads_take_turns_in_one_isolate() -> Result<()> {
    let lua = Lua::new();
    let add: Function = lua.load("total = 0 return function(t) total = total + t[1] return { total } end").eval()?;
    let work = || (0..5000).try_for_each(|_| add.call::<neap::Table>([1]).map(drop));
    scope(|scope| [(); 3].map(|()| scope.spawn(work)).into_iter().try_for_each(|thread| thread.join().unwrap()))?;
    assert_eq!(lua.globals().get::<i64>("total")?, 15_000);
    Ok(())
}

#[test]
fn handles_inside_an_isolate_do_not_keep_it() -> Result<()> {
    let (lua, drops, (sender, receiver)) = (Lua::new(), Drops::default(), std::sync::mpsc::channel());
    let held = (lua.create_table()?, drops.token());
    let say = lua.create_function(move |_, ()| {
        sender.send((held.0.raw_len(), held.1.0.count())).map_err(neap::Error::external)
    })?;
    lua.load("kept = setmetatable({}, { __gc = function() say() end })").exec()?;
    lua.globals().set("say", say)?;
    drop(lua);
    assert_eq!((drops.count(), receiver.try_iter().count()), (1, 1));
    Ok(())
}
