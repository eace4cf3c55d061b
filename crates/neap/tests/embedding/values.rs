use crate::{each, fails};
use neap::{Error, Function, Lua, MultiValue, Nil, Result, Table, ThreadStatus, Value, Variadic};
use std::collections::BTreeMap;

#[test]
fn values_come_back_as_they_went() -> Result<()> {
    each(|lua| {
        let echo: Function = lua.load("function(...) return ... end").eval()?;
        let sent = (true, -7_i8, 0.5, "text".to_string(), vec![1_u8, 2], BTreeMap::from([(1, 2)]), None::<i64>);
        assert_eq!(echo.call::<(bool, i8, f64, String, Vec<u8>, BTreeMap<i32, i32>, Option<i64>)>(sent.clone())?, sent);
        assert_eq!(*echo.call::<(i64, Variadic<i64>)>((1, 2, 3))?.1, [2, 3]);
        assert_eq!(echo.call::<MultiValue>((Nil, Nil))?.len(), 2);
        assert_eq!(echo.call::<Variadic<u32>>(Variadic::from_iter(0..1000))?.len(), 1000);
        assert_eq!(echo.call::<neap::String>(lua.create_string(b"\xff\0")?)?, b"\xff\0");
        assert_eq!(echo.call::<(u8, u8, String)>(("12", 3.0, 1.0))?, (12, 3, "1.0".into()));
        assert_eq!(echo.call::<Value>(&echo)?, Value::Function(echo.clone()));
        fails(echo.call::<u8>(256), "out of range");
        fails(echo.call::<i64>(0.5), "no integer representation");
        fails(echo.call::<String>(lua.create_string(b"\xff")?), "invalid UTF-8");
        fails(echo.call::<Table>(()), "converting Lua nil to table");
        Ok(())
    })
}

#[test]
fn tables_honour_metamethods_unless_raw() -> Result<()> {
    each(|lua| {
        let code = "setmetatable({}, { __index = function(_, k) return k .. '!' end, __len = function() return 9 end,
            __newindex = function(t, k, v) rawset(t, k, v * 2) end, __tostring = function() return 'odd' end })";
        let table: Table = lua.load(code).eval()?;
        assert_eq!((table.get::<String>("a")?, table.raw_get::<Value>("a")?), ("a!".into(), Nil));
        table.push(4)?;
        table.raw_push(5)?;
        assert_eq!(table.pairs().collect::<Result<Vec<(i64, i64)>>>()?, [(1, 5), (10, 8)]);
        assert_eq!(Value::Table(table.clone()).to_string()?, "odd");
        fails(table.set("b", true), "attempt to perform arithmetic");
        fails(table.raw_set(Nil, 1), "index is nil");
        table.set_metatable(None)?;
        fails(table.set(f64::NAN, 1), "index is NaN");
        assert_eq!((table.pop::<i64>()?, table.len()?, table.metatable()), (5, 0, None));
        table.clear()?;
        assert!(table.is_empty());
        Ok(())
    })
}

#[test]
fn handles_keep_their_objects_and_then_let_go() -> Result<()> {
    each(|lua| {
        let weak: Table = lua.load("setmetatable({}, { __mode = 'v' })").eval()?;
        let kept = lua.create_sequence_from(["still here"])?;
        weak.set(1, kept.clone())?;
        lua.gc_collect()?;
        assert_eq!(weak.get::<Table>(1)?.get::<String>(1)?, "still here");
        drop(kept);
        lua.gc_collect()?;
        assert_eq!(weak.get::<Value>(1)?, Nil);
        Ok(())
    })
}

#[test]
fn garbage_that_only_the_host_makes_is_collected() -> Result<()> {
    let lua = Lua::new();
    (0..100_000).try_for_each(|_| lua.create_sequence_from([1, 2, 3]).map(drop))?;
    assert!(lua.statistics()?.peak_bytes < 2 << 20);
    Ok(())
}

#[test]
fn misused_handles_give_errors() -> Result<()> {
    let (one, other) = (Lua::new(), Lua::new());
    let (table, string, function) = (one.create_table()?, one.create_string("text")?, one.load("").into_function()?);
    assert!(matches!(other.globals().set("t", &table), Err(Error::WrongIsolate)));
    assert!(matches!(other.load("").set_environment(table.clone()).exec(), Err(Error::WrongIsolate)));
    let borrowed = string.to_str()?;
    drop(one);
    assert_eq!(borrowed, "text");
    drop(borrowed);
    assert!(matches!(table.clone().get::<Value>(1), Err(Error::IsolateDropped)));
    assert!(matches!(function.call::<()>(()), Err(Error::IsolateDropped)));
    assert!(matches!(string.to_str(), Err(Error::IsolateDropped)));
    Ok(())
}

#[test]
fn coroutines_are_resumed() -> Result<()> {
    each(|lua| {
        let thread = lua.create_thread(lua.load("error('got ' .. coroutine.yield(... + 1))").into_function()?)?;
        assert_eq!((thread.resume::<i64>(1)?, thread.status()), (2, ThreadStatus::Resumable));
        fails(thread.resume::<()>("this"), "got this");
        assert_eq!(thread.status(), ThreadStatus::Error);
        assert!(matches!(thread.resume::<()>(()), Err(Error::CoroutineUnresumable)));
        Ok(())
    })
}

#[test]
fn errors_say_what_and_where() -> Result<()> {
    each(|lua| {
        assert!(matches!(lua.load("if x then").exec(), Err(Error::SyntaxError { incomplete_input: true, .. })));
        let failing = lua.load("function deep() return nil + 1 end\ndeep()").set_name("=mine").exec();
        fails(failing.clone(), "mine:1: attempt to perform arithmetic on a nil value\nstack traceback:");
        fails(failing, "in function 'deep'\n\tmine:2: in main chunk");
        fails(lua.load("error(setmetatable({}, { __tostring = function() return 'mine' end }))").exec(), "error: mine");
        fails(lua.load("local m = { __tostring = error } error(setmetatable(m, m))").exec(), "is a table value");
        Ok(())
    })
}

#[test]
fn the_alternate_format_shows_what_a_table_holds() -> Result<()> {
    each(|lua| {
        let code = "local t = { 1, 2.0, name = 'a', ['two words'] = { true }, [0.5] = {} } t.itself = t
            return setmetatable(t, { __pairs = error, __tostring = error })";
        let table: Table = lua.load(code).eval()?;
        let lines = [r#"1,|2.0,|name = "a",|["two words"] = {|  true,|},|[0.5] = {},"#, "itself = table: "];
        let address = table.to_pointer();
        let expected = format!("{{\n  {}{address:p},\n}}", lines.join("|").replace('|', "\n  "));
        assert_eq!(
            (format!("{table:#?}"), format!("{:#?}", Value::Table(table.clone()))),
            (expected.clone(), expected)
        );
        assert_eq!(format!("{:?}", [Nil, Value::Table(table.clone())]), format!("[Nil, Table({address:p})]"));
        drop(lua);
        assert_eq!(format!("{table:#?}"), format!("table: {address:p}"));
        Ok(())
    })
}

#[test]
fn the_alternate_format_is_bounded() -> Result<()> {
    let lua = Lua::new();
    for body in ["t = { t }", "t = { t, t }", "t[i] = long"] {
        let code = format!("local t, long = {{}}, ('x'):rep(1e5) for i = 1, 1e5 do {body} end return t");
        let length = format!("{:#?}", lua.load(code).eval::<Value>()?).len();
        assert!((1000..2 << 20).contains(&length), "{body}: {length}");
    }
    Ok(())
}

#[test]
fn a_push_follows_what_its_conversion_has_pushed() -> Result<()> {
    struct Parent(neap::Table);
    impl neap::IntoLua for Parent {
        fn into_lua(self, _: &Lua) -> Result<neap::Value> {
            self.0.push(1).map(|()| neap::Value::Integer(2))
        }
    }
    let lua = Lua::new();
    let list = lua.create_table()?;
    list.push(Parent(list.clone()))?;
    list.raw_push(Parent(list.clone()))?;
    assert_eq!(list, [1, 2, 1, 2]);
    Ok(())
}
