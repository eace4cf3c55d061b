//! Userdata, tables and serde. This one file is built on mlua and on neap: `super::api` is either crate.

use super::api::{Lua, LuaSerdeExt, Result, Table, UserData, UserDataFields, UserDataMethods};
use serde::{Deserialize, Serialize};
use std::hint::black_box;
use std::time::Instant;

/// Each gives the nanoseconds for one of `count` operations.
pub type Workload = fn(&Lua, u64) -> Result<f64>;

pub const WORKLOADS: [(&str, Workload); 9] = [
    ("userdata-method", method),
    ("userdata-field", field),
    ("userdata-new", create),
    ("table-get", get),
    ("table-set", set),
    ("table-pairs", pairs),
    ("table-list", list),
    ("serde-to", serialize),
    ("serde-from", deserialize),
];

const NAMES: [&str; 4] = ["x", "y", "health", "speed"];
const ITEMS: u64 = 1000;

pub fn measure(name: &str, count: u64) -> Option<(f64, &'static str)> {
    let (_, workload) = WORKLOADS.iter().find(|(known, _)| *known == name)?;
    Some((workload(&Lua::new(), count).unwrap(), "ns"))
}

fn time(count: u64, run: impl FnOnce() -> Result<u64>) -> Result<f64> {
    let start = Instant::now();
    assert_eq!(run()?, count);
    Ok(start.elapsed().as_nanos() as f64 / count as f64)
}

fn sum(count: u64, mut term: impl FnMut(u64) -> Result<u64>) -> Result<u64> {
    (0..count).try_fold(0, |sum, index| Ok(sum + term(index)?))
}

struct Counter(u64);

impl UserData for Counter {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method_mut("add", |_, this, step: u64| {
            this.0 += step;
            Ok(this.0)
        });
    }
}

struct Point(u64);

impl UserData for Point {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("x", |_, this| Ok(this.0));
        fields.add_field_method_set("x", |_, this, x| {
            this.0 = x;
            Ok(())
        });
    }
}

fn method(lua: &Lua, count: u64) -> Result<f64> {
    let script = lua.load("local it, n = ... for _ = 1, n do it:add(1) end return it:add(0)").into_function()?;
    time(count, || script.call((Counter(0), count)))
}

/// A read and a write.
fn field(lua: &Lua, count: u64) -> Result<f64> {
    let script = lua.load("local it, n = ... for _ = 1, n do it.x = it.x + 1 end return it.x").into_function()?;
    time(count, || script.call((Point(0), count)))
}

fn create(lua: &Lua, count: u64) -> Result<f64> {
    let new = lua.create_function(|_, x| Ok(Point(x)))?;
    let script = lua.load("local new, n, it = ... for i = 1, n do it = new(i) end return it.x").into_function()?;
    time(count, || script.call((new, count)))
}

fn record(lua: &Lua) -> Result<Table> {
    lua.load("{ x = 1, y = 1, health = 1, speed = 1 }").eval()
}

fn get(lua: &Lua, count: u64) -> Result<f64> {
    let table = record(lua)?;
    time(count, || sum(count, |index| table.get(NAMES[index as usize % NAMES.len()])))
}

fn set(lua: &Lua, count: u64) -> Result<f64> {
    let table = record(lua)?;
    time(count, || sum(count, |index| table.set(NAMES[index as usize % NAMES.len()], index).map(|()| 1)))
}

/// For each pair, with its key as a `String`.
fn pairs(lua: &Lua, count: u64) -> Result<f64> {
    let (table, rounds) =
        (lua.create_table_from((0..ITEMS).map(|key| (format!("key{key}"), 1)))?, count.div_ceil(ITEMS));
    time(rounds * ITEMS, || sum(rounds, |_| table.pairs::<String, u64>().map(|pair| Ok(black_box(pair?).1)).sum()))
}

/// For each item, from a `Vec` and back.
fn list(lua: &Lua, count: u64) -> Result<f64> {
    let (items, rounds) = (vec![1_u64; ITEMS as usize], count.div_ceil(ITEMS));
    time(rounds * ITEMS, || sum(rounds, |_| Ok(lua.unpack::<Vec<u64>>(lua.pack(&items[..])?)?.iter().sum())))
}

#[derive(Serialize, Deserialize)]
struct Order {
    id: u64,
    customer: String,
    is_paid: bool,
    lines: Vec<Line>,
}

#[derive(Serialize, Deserialize)]
struct Line {
    product: String,
    count: u32,
    price: f64,
}

fn order() -> Order {
    let lines = ["hat", "coat", "gloves"].map(|name| Line { product: name.into(), count: 2, price: 19.5 });
    Order { id: 1, customer: "Ann Smith".into(), is_paid: true, lines: lines.into() }
}

fn serialize(lua: &Lua, count: u64) -> Result<f64> {
    let order = order();
    time(count, || sum(count, |_| Ok(lua.to_value(&order)?.is_table().into())))
}

fn deserialize(lua: &Lua, count: u64) -> Result<f64> {
    let value = lua.to_value(&order())?;
    time(count, || sum(count, |_| Ok(black_box(lua.from_value::<Order>(value.clone())?).id)))
}
