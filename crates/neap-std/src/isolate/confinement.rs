//! Lets a sandbox's functions out without giving them the receiver's rights.
//!
//! - They arrive with globals of their own, which hold only what computes or prints.
//! - Nothing leaves by name. A module is copied like any table, and only those same built-ins may be in it.
//! - None may be a metamethod, or it would run although the receiver had only looked at a result.

use super::modules::module_and_member;
use super::trail::Place;
use crate::rights::needed_for;
use neap_vm::api::{Call, Flow, Native, Table, Type, Value};
use neap_vm::{builtins, native};
use std::collections::{BTreeMap, BTreeSet};

/// They need no right, but would reach the receiver's globals, strings, random numbers, collector or warnings.
const WITHHELD: [&str; 5] = ["load", "getmetatable", "math.randomseed", "collectgarbage", "warn"];

static SUBSTITUTES: [Native; 2] = [
    native!("getmetatable", |call| match call.get(0).as_table() {
        Some(_) => crate::base::getmetatable(call),
        None => call.ret(Value::NIL),
    }),
    native!("math.randomseed", |_| Ok(Flow::returning(0))),
];

fn built_ins() -> impl Iterator<Item = &'static Native> {
    use crate::{math, os, string, table, utf8};
    let modules = [
        &builtins::COROUTINE[..],
        &math::FUNCTIONS,
        &os::FUNCTIONS,
        &string::FUNCTIONS,
        &table::FUNCTIONS,
        &utf8::FUNCTIONS,
    ];
    let is_harmless = |native: &&Native| {
        let (module, member) = module_and_member(native);
        needed_for(module, member.as_bytes()).is_empty() && !WITHHELD.contains(&native.name())
    };
    crate::base::functions().chain(modules.into_iter().flatten()).filter(is_harmless).chain(&SUBSTITUTES)
}

/// What a built-in leaves the sandbox as, if it may.
pub fn counterpart(built_in: &'static Native) -> Option<&'static Native> {
    if is_descriptive(built_in) { Some(built_in) } else { built_ins().find(|own| own.name() == built_in.name()) }
}

/// The errors of limits and cancellations have such a metamethod.
fn is_descriptive(built_in: &Native) -> bool {
    built_in.name() == "__tostring"
}

pub fn globals<'h>(call: &mut Call<'h>) -> Table<'h> {
    let (globals, version) = (call.table(0, 0), call.string(crate::base::VERSION));
    globals.set_field(call, "_G", globals);
    globals.set_field(call, "_VERSION", version);
    for built_in in built_ins() {
        let (name, _) = module_and_member(built_in);
        let module = globals.get_field(call, name).as_table().unwrap_or_else(|| {
            let module = call.table(0, 0);
            match name {
                "math" => crate::math::add_constants(call, module),
                "utf8" => crate::utf8::add_constants(call, module),
                _ => {}
            }
            globals.set_field(call, name, module);
            module
        });
        module.register_one(call, built_in);
        call.charge(8);
    }
    globals
}

/// Finds metamethods in what has been packed, whatever a sibling does to the originals meanwhile. Tables go by number.
#[derive(Default)]
pub struct Inspection {
    metatables: BTreeSet<u32>,
    /// Each table's first function that has a metamethod's kind of name.
    suspects: BTreeMap<u32, Place>,
}

/// Each gives the place of a metamethod, if it has shown one up.
impl Inspection {
    pub fn note_pair<'h>(&mut self, key: Value<'h>, value: Value<'h>, place @ (table, _): Place) -> Option<Place> {
        let is_event = key.as_string().is_some_and(|name| name.bytes().starts_with(b"__"));
        let runs_code = value.type_of() == Type::Function && !value.as_built_in().is_some_and(is_descriptive);
        let suspect = (is_event && runs_code).then(|| *self.suspects.entry(table).or_insert(place));
        suspect.filter(|_| self.metatables.contains(&table))
    }

    pub fn note_metatable(&mut self, table: u32) -> Option<Place> {
        self.metatables.insert(table);
        self.suspects.get(&table).copied()
    }
}
