//! Small programs as they would be written for mlua, with only the import changed.

use crate::{block_on, each, fails};
use futures_util::TryStreamExt;
use neap::prelude::*;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Vector(f64, f64);

impl FromLua for Vector {
    fn from_lua(value: LuaValue, _: &Lua) -> LuaResult<Vector> {
        match value {
            LuaValue::UserData(userdata) => Ok(*userdata.borrow::<Vector>()?),
            other => {
                Err(LuaError::FromLuaConversionError { from: other.type_name(), to: "Vector".into(), message: None })
            }
        }
    }
}

impl LuaUserData for Vector {
    fn add_fields<F: LuaUserDataFields<Self>>(fields: &mut F) {
        fields.add_field("dimensions", 2);
        fields.add_field_method_get("x", |_, this| Ok(this.0));
        fields.add_field_function_get("tag", |_, this| this.named_user_value::<LuaValue>("tag"));
        fields.add_field_function_set("tag", |_, this, tag: LuaValue| this.set_named_user_value("tag", tag));
    }

    fn add_methods<M: LuaUserDataMethods<Self>>(methods: &mut M) {
        methods.add_function("new", |_, (x, y)| Ok(Vector(x, y)));
        methods.add_method("length", |_, this, ()| Ok(this.0.hypot(this.1)));
        methods.add_method_once("into_parts", |_, this, ()| Ok((this.0, this.1)));
        methods.add_meta_function(LuaMetaMethod::Add, |_, (a, b): (Vector, Vector)| Ok(Vector(a.0 + b.0, a.1 + b.1)));
        methods.add_meta_method(LuaMetaMethod::Eq, |_, this, other: LuaUserDataRef<Vector>| Ok(*this == *other));
        methods.add_meta_method(LuaMetaMethod::Call, |_, this, scale: f64| Ok(this.0 * scale));
    }
}

#[test]
fn a_vector_class() -> LuaResult<()> {
    each(|lua| {
        lua.globals().set("Vector", lua.create_proxy::<Vector>()?)?;
        let sum: LuaAnyUserData =
            lua.load("local v = Vector.new(1, 1) + Vector.new(2, 3) v.tag = 'sum' return v").eval()?;
        assert_eq!((sum.call_method::<f64>("length", ())?, sum.call::<f64>(2)?), (5.0, 6.0));
        assert_eq!((sum.get::<String>("tag")?, lua.load("Vector.dimensions").eval::<i32>()?), ("sum".into(), 2));
        assert!(sum.to_value().equals(&lua.pack(Vector(3.0, 4.0))?)? && !sum.to_value().equals(&LuaNil)?);
        fails(lua.load("Vector:length()").exec(), "Vector");
        fails(sum.call_method::<()>("missing", ()), "field 'missing'");
        assert_eq!(sum.call_method::<(f64, f64)>("into_parts", ())?, (3.0, 4.0));
        fails(sum.get::<f64>("x"), "taken");
        Ok(())
    })
}

#[test]
fn a_foreign_type() -> LuaResult<()> {
    let lua = Lua::new();
    lua.register_userdata_type::<String>(|registry| {
        registry.add_method_mut("push", |_, this, text: LuaString| text.to_str().map(|text| this.push_str(&text)));
        registry.add_meta_method(LuaMetaMethod::Len, |_, this, ()| Ok(this.len()));
    })?;
    lua.globals().set("buffer", LuaAnyUserData::wrap(String::from("ab")))?;
    let buffer: LuaAnyUserData = lua.load("buffer:push 'c' assert(#buffer == 3) return buffer").eval()?;
    assert_eq!(buffer.borrow_scoped(|text: &String| text.clone())?, "abc");
    buffer.destroy()?;
    fails(lua.load("return #buffer").exec(), "taken");
    Ok(())
}

#[test]
fn an_event_bus() -> LuaResult<()> {
    #[derive(Default)]
    struct Handlers(HashMap<String, Vec<LuaRegistryKey>>);

    each(|lua| {
        assert!(lua.set_app_data(Handlers::default()).is_none());
        let on = lua.create_function(|lua, (event, handler): (String, LuaFunction)| {
            let key = lua.create_registry_value(handler.bind(event.as_str())?)?;
            lua.app_data_mut::<Handlers>().unwrap().0.entry(event).or_default().push(key);
            Ok(())
        })?;
        lua.globals().set("on", on)?;
        lua.load("on('hit', function(event, n) return event .. n end)").set_name("handlers").exec()?;
        lua.gc_collect()?;
        let handlers = lua.app_data_ref::<Handlers>().unwrap();
        let key = &handlers.0["hit"][0];
        assert_eq!(lua.registry_value::<LuaFunction>(key)?.call::<String>(3)?, "hit3");
        assert!(lua.try_app_data_mut::<Handlers>().is_err() && lua.app_data_ref::<u8>().is_none());
        assert!(matches!(Lua::new().registry_value::<LuaValue>(key), Err(LuaError::WrongIsolate)));
        drop(handlers);
        assert_eq!(lua.remove_app_data::<Handlers>().unwrap().0.len(), 1);

        lua.set_named_registry_value("answer", 42)?;
        assert_eq!(lua.named_registry_value::<i32>("answer")?, 42);
        lua.unset_named_registry_value("answer")?;
        assert_eq!(lua.named_registry_value::<Option<i32>>("answer")?, None);
        Ok(())
    })
}

#[test]
fn a_module_of_wrapped_functions() -> LuaResult<()> {
    let (lua, mut next) = (Lua::new(), 0);
    let module = lua.create_table()?;
    module.set("join", LuaFunction::wrap(|folder: PathBuf, name: String| Ok(folder.join(name))))?;
    module
        .set("number", LuaFunction::wrap_raw(|text: String| text.parse::<i64>().map_err(|error| error.to_string())))?;
    module.set("later", LuaFunction::wrap_async(|n: i64| async move { Ok(n + 1) }))?;
    module.set(
        "size",
        LuaFunction::wrap(|it: LuaEither<LuaTable, String>| Ok(it.either(|t| t.raw_len(), |s| s.len()))),
    )?;
    let count = move || {
        next += 1;
        Ok(next)
    };
    module.set("count", LuaFunction::wrap_mut(count))?;
    lua.preload_module("tools", lua.create_function(move |_, ()| Ok(module.clone()))?)?;
    let script = "
        local tools = require 'tools'
        assert(tools.join('a', 'b') == 'a/b' and tools.number '7' == 7 and select(2, tools.number 'x'):find 'invalid')
        assert(tools.count() == 1 and tools.count() == 2 and tools.size { 1 } + tools.size 'ab' == 3)
        return tools.later(1)";
    assert_eq!(block_on(lua.load(script).eval_async::<i64>())?, 2);
    Ok(())
}

#[test]
fn a_plugin_with_its_own_environment() -> LuaResult<()> {
    each(|lua| {
        let (get, other): (LuaFunction, LuaFunction) =
            lua.load("x = 1\nreturn function() return x end, function() return x end").set_name("=plugin").eval()?;
        assert_eq!(get.environment().unwrap().get::<LuaTable>("math")?.get::<i64>("maxinteger")?, i64::MAX);
        assert!(get.set_environment(lua.create_table_from([("x", 2)])?)?);
        assert_eq!((get.call::<i32>(())?, other.call::<i32>(())?), (2, 1));
        let info = get.info();
        assert_eq!((info.what, info.source.as_deref(), info.line_defined), ("Lua", Some("=plugin"), Some(2)));
        let locate = lua.create_function(|lua, ()| lua.traceback(Some("here"), 1))?;
        assert!(lua.load("return ((...)())").set_name("=caller").call::<String>(locate)?.contains("\tcaller:1:"));
        Ok(())
    })
}

#[test]
fn coroutines_as_generators() -> LuaResult<()> {
    each(|lua| {
        let count: LuaFunction = lua.load("function(n) for i = 1, n do coroutine.yield(i) end return 0 end").eval()?;
        let thread = lua.create_thread(count.clone())?;
        assert_eq!(thread.resume::<i64>(5)?, 1);
        thread.reset(count.clone())?;
        assert_eq!(block_on(thread.clone().into_async::<i64>(3)?.try_collect::<Vec<_>>())?, [1, 2, 3, 0]);
        assert!(thread.is_finished() && thread.clone().into_async::<()>(()).is_err());
        thread.reset(count)?;
        assert_eq!(block_on(thread.clone().into_async::<i64>(3)?)?, 0);
        thread.reset(lua.load("function() coroutine.yield() error 'broken' end").eval()?)?;
        fails(block_on(thread.clone().into_async::<()>(())?), "broken\nstack traceback:");
        assert_eq!(thread.status(), LuaThreadStatus::Error);
        thread.reset(lua.load("while true do coroutine.yield() end").into_function()?)?;
        lua.set_call_limits(LuaLimits::new().reductions(1000))?;
        fails(block_on(thread.into_async::<()>(())?), "limit on reductions");
        Ok(())
    })
}

#[test]
fn errors_with_context() -> LuaResult<()> {
    let lua = Lua::new();
    let port = lua.create_function(|_, text: String| text.parse::<u16>().into_lua_err().context("reading the port"))?;
    let error = lua.load("return (...)('http')").call::<u16>(port).with_context(|_| "starting").unwrap_err();
    assert!(error.to_string().starts_with("starting: reading the port: invalid digit"), "{error}");
    assert!(error.downcast_ref::<std::num::ParseIntError>().is_some() && error.chain().count() == 5);
    Ok(())
}

#[test]
fn collections_and_addresses() -> LuaResult<()> {
    let lua = Lua::new();
    // The prelude's traits must hide no method of the types that they convert.
    let (mut numbers, list) = (vec![1], lua.create_table()?);
    numbers.push(3);
    for number in numbers {
        list.push(number)?;
    }
    list.raw_insert(2, 2)?;
    list.raw_remove(1)?;
    assert!(list == [2, 3] && list.raw_insert(4, 0).is_err() && list.raw_pop::<i32>()? == 3);
    assert_eq!(lua.load("{ 'b', 'a' }").eval::<BTreeSet<char>>()?, BTreeSet::from(['a', 'b']));
    assert_eq!(lua.convert::<HashSet<i64>>(HashSet::from([1, 5]))?, HashSet::from([1, 5]));
    fails(lua.load("{ 1, 2 }").eval::<[u8; 3]>(), "expected 3 items, got 2");
    assert_eq!(lua.load(r"'\xff'").eval::<neap::BString>()?, &b"\xff"[..]);

    let mut target = 0_u8;
    let address = LuaLightUserData((&raw mut target).cast());
    let (back, name): (LuaLightUserData, String) = lua.load("return ..., type(...)").call(address)?;
    assert_eq!((back, name.as_str()), (address, "userdata"));
    let weak = lua.weak();
    assert!(weak.try_upgrade().is_some());
    drop(lua);
    assert!(weak.try_upgrade().is_none());
    Ok(())
}

#[test]
fn json_there_and_back() -> LuaResult<()> {
    each(|lua| {
        let json = serde_json::json!({ "empty": [], "gap": [1, null, 3], "nothing": null, "object": {} });
        let value = lua.to_value_with(&json, LuaSerializeOptions::new().serialize_unit_to_null(true))?;
        lua.load("local null, it = ... assert(it.nothing == null and #it.gap == 3)")
            .call::<()>((lua.null(), &value))?;
        assert_eq!(serde_json::to_value(&value).unwrap(), json);
        assert_eq!(lua.from_value::<serde_json::Value>(value)?, json);

        let tangle: LuaValue =
            lua.load("local t = { z = 1, f = print, [2] = { print, 5 }, a = {} } t.t = t return t").eval()?;
        assert!(serde_json::to_string(&tangle).unwrap_err().to_string().contains("a function cannot be converted"));
        let lenient = tangle.to_serializable().deny_unsupported_types(false);
        assert!(serde_json::to_string(&lenient).unwrap_err().to_string().contains("cycle"));
        let lenient = lenient.deny_recursive_tables(false).sort_keys(true).encode_empty_tables_as_array(true);
        assert_eq!(serde_json::to_string(&lenient).unwrap(), r#"{"2":[5],"a":[],"z":1}"#);

        #[derive(serde::Serialize)]
        struct Pet(&'static str, Option<u8>);
        impl LuaUserData for Pet {}
        let pets = lua.create_sequence_from([lua.create_ser_userdata(Pet("cat", None))?])?;
        assert_eq!(serde_json::to_string(&pets).unwrap(), r#"[["cat",null]]"#);
        Ok(())
    })
}
