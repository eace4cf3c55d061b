//! The `neap.task` module.

mod channels;
mod locks;
mod regions;
mod select;
mod tasks;

pub use channels::METHODS as CHANNEL_METHODS;
pub use regions::{ATOMIC, SHIELD, is_region, is_shield, own_region};
pub use tasks::{cancel as cancel_task, join as join_task, spawn_from, status as task_status};

use crate::api::{Call, Result, Table};
use crate::value::Tag;

pub fn open_tasks<'h>(call: &mut Call<'h>) -> Table<'h> {
    let module = call.table(16, 0);
    module.register(call, &tasks::FUNCTIONS);
    for native in [&channels::NEW, &select::SELECT, &regions::TIMEOUT, &regions::SHIELD, &ATOMIC] {
        module.register_one(call, native);
    }
    let scope = call.class("scope", &regions::SCOPE_METHODS, &[]);
    let scope = call.closure(&regions::SCOPE, [scope.into()]);
    module.set_field(call, "scope", scope);
    locks::open(call, module);
    let task = call.class("task", &tasks::METHODS, &[]);
    let channel = call.class("channel", &channels::METHODS, &channels::METAMETHODS);
    call.vm.type_metatables[Tag::Task as usize] = Some(task.raw);
    call.vm.type_metatables[Tag::Channel as usize] = Some(channel.raw);
    module
}

/// Seconds. A time in the past is no error, so that `deadline - now()` is always a delay.
#[inline(always)]
fn check_delay(call: &mut Call<'_>, index: usize) -> Result<f64> {
    let seconds = call.check_float(index)?;
    if seconds.is_nan() { Err(call.argument_error(index, "delay is NaN")) } else { Ok(seconds) }
}

fn check_callable(call: &mut Call<'_>, index: usize) -> Result<()> {
    let value = call.get(index);
    if value.raw.is_function() || !call.metamethod(value, crate::meta::Event::Call).is_nil() {
        return Ok(());
    }
    Err(call.type_error(index, "function"))
}

/// The object inside a userdata whose data is a `T`. The debug library may have put anything there.
fn check_wrapped<T: std::any::Any, U>(
    call: &mut Call<'_>,
    name: &str,
    unwrap: impl FnOnce(crate::value::Value) -> Option<U>,
) -> Result<U> {
    let wrapper = call.get(0).as_userdata().filter(|wrapper| wrapper.borrow::<T>().is_some());
    wrapper.and_then(|wrapper| unwrap(wrapper.value(0)?.raw)).ok_or_else(|| call.type_error(0, name))
}

/// Its metatable is the running built-in's first upvalue.
fn wrap<'h, T: std::any::Any + Send>(
    call: &mut Call<'h>,
    data: T,
    object: crate::value::Value,
) -> crate::api::Value<'h> {
    let wrapper = call.userdata(data, 1);
    wrapper.set_value(call, 0, crate::api::Value::new(object));
    call.set_metatable(wrapper, call.upvalue(0).as_table());
    wrapper.into()
}
