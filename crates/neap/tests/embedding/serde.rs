use crate::{each, fails};
use neap::{Lua, LuaSerdeExt, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Shape {
    Dot,
    Circle(f64),
    Line(u8, u8),
    Box { wide: bool },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Scene {
    title: Option<String>,
    shapes: Vec<Shape>,
    empty: Vec<u8>,
    counts: BTreeMap<i32, char>,
    largest: u64,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(untagged)]
enum Tree {
    Leaf(i64),
    List(Vec<Tree>),
    Map(BTreeMap<String, Tree>),
}

#[test]
fn a_value_goes_there_and_back() -> Result<()> {
    each(|lua| {
        let shapes = vec![Shape::Dot, Shape::Circle(0.5), Shape::Line(1, 2), Shape::Box { wide: true }];
        let scene = Scene { title: None, shapes, empty: vec![], counts: [(1, 'é')].into(), largest: 1 << 63 };
        let check =
            "local s = ... assert(s.shapes[1] == 'Dot' and s.shapes[3].Line[2] == 2 and s.shapes[4].Box.wide) return s";
        assert_eq!(lua.from_value::<Scene>(lua.load(check).call(lua.to_value(&scene)?)?)?, scene);
        let tree = Tree::List(vec![Tree::Leaf(1), Tree::Map([("a".into(), Tree::Leaf(2))].into())]);
        assert_eq!(lua.from_value::<Tree>(lua.load("{ 1, { a = 2 } }").eval()?)?, tree);
        Ok(())
    })
}

#[test]
fn what_cannot_be_read_is_an_error() -> Result<()> {
    let lua = Lua::new();
    let read = |code| lua.from_value::<Tree>(lua.load(code).eval()?);
    fails(read("{ print }"), "a function cannot be converted");
    fails(read("local t = {} t[1] = t return t"), "in a cycle");
    fails(read("local t = { ('x'):rep(1e5) } for _ = 1, 60 do t = { t, t } end return t"), "unfolds too far");
    fails(lua.from_value::<Scene>(lua.load("{}").eval()?), "missing field `shapes`");
    Ok(())
}

#[test]
fn an_error_says_where_it_is() -> Result<()> {
    let lua = Lua::new();
    let scene = lua.load("{ shapes = { 'Dot', { Box = { wide = 1 } } } }").eval()?;
    fails(lua.from_value::<Scene>(scene), "a boolean, in field `wide`, in field `Box`, in item 2, in field `shapes`");
    fails(lua.from_value::<Tree>(lua.load("{ ['a\\n'] = { [7] = print } }").eval()?), "in item 7, in field `a\\n`");
    Ok(())
}

#[test]
fn depth_and_size_are_counted_through_userdata() -> Result<()> {
    #[derive(Serialize)]
    struct Entity(neap::Table);
    impl neap::UserData for Entity {}
    let lua = Lua::new();
    lua.globals().set("entity", lua.create_function(|lua, fields| lua.create_ser_userdata(Entity(fields)))?)?;
    let json = |script| serde_json::to_string(&lua.load(script).eval::<neap::Value>().unwrap());
    assert_eq!(json("entity { entity { 1 } }").unwrap(), "[[1]]");
    fails(
        json("local fields = {} fields.owner = entity(fields) return fields").map_err(neap::Error::external),
        "cycle",
    );
    let doubling = "local last = 1 for _ = 1, 50 do last = entity { last, last } end return last";
    fails(json(doubling).map_err(neap::Error::external), "unfolds too far");
    Ok(())
}

#[test]
fn handles_inside_a_rust_value_are_copied_into_their_own_isolate() -> Result<()> {
    #[derive(Serialize)]
    struct Event {
        name: neap::String,
        data: neap::Table,
        #[serde(flatten)]
        extra: neap::Value,
    }
    let lua = Lua::new();
    let (name, data, extra): (_, neap::Table, _) = lua.load("return 'hit', { 1, { x = 2.5 } }, { by = 'a' }").eval()?;
    let event = lua.to_value(&Event { name, data: data.clone(), extra })?;
    let check = "local event, data = ... return table.concat({ event.name, event.data[2].x, event.by }, ' '), event.data == data";
    assert_eq!(lua.load(check).call::<(String, bool)>((event, data))?, ("hit 2.5 a".into(), false));
    Ok(())
}

#[test]
fn nil_loses_nothing_but_itself() -> Result<()> {
    let lua = Lua::new();
    let (outcome, list) = (Ok::<(), String>(()), vec![None, Some(1), None, Some(3)]);
    assert_eq!(lua.from_value::<std::result::Result<(), String>>(lua.to_value(&outcome)?)?, outcome);
    assert_eq!(lua.from_value::<Vec<Option<i64>>>(lua.to_value(&list)?)?, list);
    let mixed: neap::Value = lua.load("local t = { 1, 2, 3, name = 'x' } t[2] = nil return t").eval()?;
    assert_eq!(serde_json::to_string(&mixed).unwrap(), r#"{"1":1,"3":3,"name":"x"}"#);
    Ok(())
}

#[test]
fn a_list_goes_on_after_an_item_has_failed() -> Result<()> {
    use serde::ser::{SerializeSeq, Serializer};
    struct Lossy;
    impl Serialize for Lossy {
        fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
            let mut list = serializer.serialize_seq(None)?;
            assert!(list.serialize_element(&[BTreeMap::from([((), 1)])]).is_err());
            list.serialize_element(&7)?;
            list.end()
        }
    }
    let lua = Lua::new();
    assert_eq!(lua.from_value::<Vec<i64>>(lua.to_value(&Lossy)?)?, [7]);
    Ok(())
}

#[test]
fn a_far_key_in_a_list_is_refused_before_room_is_made() -> Result<()> {
    let lua = Lua::new();
    let list: neap::Value = lua.load("local list = ... list[1 << 40] = 1 return list").call(lua.to_value(&[1])?)?;
    fails(serde_json::to_value(&list).map_err(neap::Error::external), "unfolds too far");
    Ok(())
}
