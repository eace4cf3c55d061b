//! What travels by name: modules, and some of their members.

use crate::{Needs, rights};
use neap_vm::api::{Call, Native, Str, Value};
use std::collections::HashMap;

/// Searches of `package.loaded` that cost as much as indexing it.
const SEARCHES_PER_INDEX: usize = 8;
const FIELDS_PER_REDUCTION: usize = 4;

/// Tells, for one parcel, which objects are modules.
#[derive(Default)]
pub struct Finder {
    searches: usize,
    /// From a module's address to its position. A pause may outdate it.
    index: Option<HashMap<usize, usize, foldhash::fast::FixedState>>,
}

impl Finder {
    pub fn name_of<'h>(&mut self, call: &mut Call<'h>, object: Value<'h>) -> Option<Str<'h>> {
        let loaded = call.loaded();
        self.searches += 1;
        if self.searches <= SEARCHES_PER_INDEX {
            return key_of(call, loaded.into(), object);
        }
        let index = self.index.get_or_insert_with(|| {
            loaded.placed_pairs().filter_map(|(position, _, module)| Some((module.address()?, position))).collect()
        });
        let (_, name, module) = loaded.next_from(*index.get(&object.address()?)?)?;
        name.as_string().filter(|_| module.raw_equal(object))
    }
}

fn key_of<'h>(call: &mut Call<'h>, table: Value<'h>, object: Value<'h>) -> Option<Str<'h>> {
    let mut seen = 0;
    let mut pairs = table.as_table()?.pairs().inspect(|_| seen += 1);
    let key = pairs.find_map(|(key, value)| value.raw_equal(object).then(|| key.as_string())?);
    call.charge(seen / FIELDS_PER_REDUCTION);
    key
}

/// A module that has the object as a field, and the field's name. The other globals are each isolate's own.
pub fn find_member<'h>(call: &mut Call<'h>, object: Value<'h>, may_be_standard: bool) -> Option<(Str<'h>, Str<'h>)> {
    if may_be_standard && object.built_in_name() == Some("require") {
        return Some((call.string("_G"), call.string("require")));
    }
    call.loaded().pairs().find_map(|(name, module)| {
        let name = name.as_string().filter(|_| !module.raw_equal(call.globals().into()))?;
        let is_standard = Needs::module(name.bytes()).is_some() || name.bytes().starts_with(b"neap.");
        (may_be_standard || !is_standard).then(|| key_of(call, module, object))?.map(|field| (name, field))
    })
}

/// The module that a built-in depends on. `None` for a global, or a method.
pub fn home_of(built_in: &Native) -> Option<String> {
    let (module, _) = built_in.name().split_once('.')?;
    let own = format!("neap.{module}");
    Some(if Needs::module(module.as_bytes()).is_some() { module.into() } else { own })
}

pub fn module_and_member(built_in: &Native) -> (&'static str, &'static str) {
    built_in.name().split_once('.').unwrap_or(("_G", built_in.name()))
}

pub fn is_permitted(call: &mut Call<'_>, built_in: &Native) -> bool {
    let (module, member) = module_and_member(built_in);
    rights::has(call, rights::needed_for(module, member.as_bytes()))
}

/// Makes a module that takes no Lua code to make, and tells whether the isolate has it now.
pub fn provide(call: &mut Call<'_>, name: &[u8]) -> bool {
    if Needs::module(name).is_some() {
        Needs::of_global(name).provide(call);
    }
    let (loaded, key) = (call.loaded(), call.string(name));
    if loaded.get(key).is_nil()
        && let Some(open) = crate::opener_of(call, name)
    {
        let module = open(call);
        loaded.set_named(call, key, module.into());
    }
    !loaded.get(key).is_nil()
}
