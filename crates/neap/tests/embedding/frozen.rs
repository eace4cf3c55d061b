use crate::{each, fails};
use neap::{Function, Lua, LuaOptions, Nil, Result, Rights, Table};

const CONTENTS: &str = "
    function contents(t)
        local parts = { #t }
        for key, value in pairs(t) do parts[#parts + 1] = tostring(key) .. '=' .. tostring(value) end
        for _, item in ipairs(t) do parts[#parts + 1] = item end
        return table.concat(parts, ' ') .. table.concat(t, ',') .. select('#', table.unpack(t))
    end";

/// Each write first becomes hot on tables that look the same and are not frozen.
const WRITES: &str = "
    local freeze, make = ...
    local writes = {
        function(t) t.x = 0 end,
        function(t) t.x = nil end,
        function(t) t.new = 0 end,
        function(t) t.__index = t end,
        function(t) t[1] = 0 end,
        function(t) t[#t] = nil end,
        function(t) t[#t + 1] = 0 end,
        function(t) t[100] = 0 end,
        function(t) t[2.5] = 0 end,
        function(t, key) t[key] = 0 end,
        function(t) local _ENV = t x = 0 end,
        function(t) setmetatable({}, { __newindex = t }).x = 0 end,
        function(t) rawset(t, 'x', 0) end,
        function(t) rawset(t, 1, 0) end,
        function(t) setmetatable(t, {}) end,
        function(t) setmetatable(t, nil) end,
        function(t) table.insert(t, 0) end,
        function(t) table.insert(t, 1, 0) end,
        function(t) table.remove(t) end,
        function(t) table.remove(t, 1) end,
        function(t) table.sort(t) end,
        function(t) table.sort(t, function(a, b) return a < b end) end,
        function(t) table.move(t, 1, 2, 2) end,
        function(t) table.move({ 0 }, 1, 1, 1, t) end,
    }
    for number, write in ipairs(writes) do
        local frozen = make()
        local before = contents(frozen)
        freeze(frozen)
        for _ = 1, 3 do
            for _ = 1, 20 do write(make(), 'x') end
            local ok, message = pcall(write, frozen, 'x')
            assert(not ok and message:find 'attempt to modify a frozen table', number)
            assert(contents(frozen) == before and frozen.x == 1 and frozen[2] == 1 and not getmetatable(frozen), number)
        end
    end";

fn freezer(lua: &Lua) -> Result<Function> {
    lua.load(CONTENTS).exec()?;
    lua.create_function(|_, table: Table| table.freeze())
}

#[test]
fn no_script_writes_to_a_frozen_table() -> Result<()> {
    each(|lua| {
        for make in ["{ 3, 1, 2, x = 1, y = 2 }", "{ 3, 1, 2, [100] = 1, x = 1, [2.5] = 1, [true] = 2 }"] {
            let make: Function = lua.load(format!("function() return {make} end")).eval()?;
            lua.load(WRITES).call::<()>((freezer(&lua)?, make))?;
        }
        Ok(())
    })
}

#[test]
fn a_table_that_is_frozen_in_a_hot_loop_stops_it() -> Result<()> {
    each(|lua| {
        let script = "
            local freeze, t = ..., { 0, x = 0 }
            assert(not pcall(function() for i = 1, 1000 do t.x = i t[1] = i if i == 900 then freeze(t) end end end))
            return t.x, t[1]";
        assert_eq!(lua.load(script).call::<(i64, i64)>(freezer(&lua)?)?, (900, 900));
        Ok(())
    })
}

#[test]
fn the_host_and_the_debug_library_are_refused_too() -> Result<()> {
    let lua = Lua::new_with(LuaOptions::new().grant(Rights::DEBUG));
    let table = lua.create_sequence_from([1, 2])?;
    table.freeze()?;
    fails(lua.load("debug.setmetatable(..., {})").call::<()>(&table), "frozen");
    for outcome in [table.set(1, 0), table.raw_set("x", 0), table.push(3), table.clear(), table.set_metatable(None)] {
        fails(outcome, "frozen");
    }
    assert!(table.is_readonly());
    table.set_readonly(false)?;
    table.push(3)?;
    table.set(1, 0)?;
    assert_eq!((table.len()?, lua.unpack::<Vec<i64>>(lua.pack(&table)?)?), (3, vec![0, 2, 3]));
    table.set(3, Nil)?;
    assert_eq!(table.len()?, 2);
    Ok(())
}

#[test]
fn metamethods_and_weakness_still_apply() -> Result<()> {
    each(|lua| {
        let script = "
            local freeze, log, kept = ..., {}, {}
            local proxy = setmetatable({ own = 1 }, { __newindex = log, __index = { inherited = 2 } })
            local weak = setmetatable({ kept }, { __mode = 'v' })
            for i = 2, 2000 do weak[i] = {} end
            freeze(proxy) freeze(weak)
            proxy.other = 3
            assert(log.other == 3 and proxy.inherited == 2 and not pcall(function() proxy.own = 0 end))
            repeat assert(not pcall(rawset, weak, 1, 0)) until collectgarbage 'step'
            collectgarbage()
            assert(#weak == 1 and weak[1] == kept and not pcall(setmetatable, weak, {}))";
        lua.load(script).call(freezer(&lua)?)
    })
}

#[test]
fn frozen_libraries_and_globals_stay_usable() -> Result<()> {
    each(|lua| {
        lua.freeze_libraries()?;
        for change in ["string.rep = nil", "math.pi = 3", "getmetatable('').__index = {}"] {
            fails(lua.load(change).exec(), "frozen");
        }
        lua.load("x = 1").exec()?;
        lua.globals().freeze()?;
        fails(lua.load("x = 2").exec(), "frozen");
        assert_eq!(lua.load("require 'neap.task' return ('a'):rep(math.max(x, 2))").eval::<String>()?, "aa");
        Ok(())
    })
}
