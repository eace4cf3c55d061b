//! The `neap.isolate` module.
//!
//! A child is a future on a worker. In its parent a task stands for it, its *keeper*, so that joining, cancelling,
//! unjoined failures and the end of the program work as they do for tasks.

mod channel;
mod child;
mod confinement;
mod exchange;
mod lineage;
mod modules;
mod pack;
mod parcel;
mod spawn;
mod trail;
mod unpack;

pub use crate::package::inherited::{Resolve, Search};
pub(crate) use child::ask_for_thread;
pub(crate) use lineage::prepare_exit;
pub use lineage::requested_exit;

use neap_vm::api::{Call, Flow, Native, Result, Table, Value};

pub(crate) fn open<'h>(call: &mut Call<'h>) -> Table<'h> {
    let module = call.table(3, 0);
    module.register_one(call, &spawn::SPAWN);
    module.register_one(call, &spawn::WORKERS);
    module.register_one(call, &exchange::NEW);
    module
}

/// A Rust value in a frame.
fn stow<'h, T: Send + 'static>(call: &mut Call<'h>, value: T, bytes: usize) -> Value<'h> {
    let holder = call.userdata(Some(value), 0);
    holder.set_owned_bytes(call, bytes);
    holder.into()
}

/// Takes it off the top of the frame.
fn unstow<T: 'static>(call: &mut Call<'_>) -> Result<T> {
    let holder = call.pop().as_userdata().inspect(|holder| holder.set_owned_bytes(call, 0));
    let value = holder.and_then(|holder| holder.borrow::<Option<T>>()?.take());
    value.ok_or_else(|| call.error("the state of a built-in was replaced"))
}

type Resume<T> = fn(&mut Call<'_>, T) -> Result<Flow>;

/// Keeps a value in the frame from the debug library during a pause, which shows no hidden built-in.
fn conceal(call: &mut Call<'_>, index: usize) {
    static WRAPPER: Native = neap_vm::native!("", |_| Ok(Flow::returning(0))).hidden();
    let wrapper = call.closure(&WRAPPER, [call.get(index)]);
    call.set(index, wrapper);
}

fn reveal(call: &mut Call<'_>, index: usize) {
    if let Some(concealed) = call.get(index).upvalue(0) {
        call.set(index, concealed.get());
    }
}

/// Lets others have their turn, and goes on with the job.
fn pause_with<T: Send + 'static>(call: &mut Call<'_>, job: T, then: Resume<T>) -> Result<Flow> {
    let holder = stow(call, (job, then), size_of::<T>());
    call.push(holder);
    call.pause_then(|call| unstow::<(T, Resume<T>)>(call).and_then(|(job, then)| then(call, job)))
}
