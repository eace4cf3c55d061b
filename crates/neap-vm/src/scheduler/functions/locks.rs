//! Mutexes and semaphores. A mutex is a semaphore with one permit, which its holder cannot ask for again.

use super::{check_wrapped, wrap};
use crate::api::{Call, Flow, Native, Result, Table, Value};
use crate::heap::Gc;
use crate::native;
use crate::scheduler::Channel;
use crate::value::Value as Raw;

// The data of each kind of userdata.
struct Mutex;
struct Semaphore;
struct Permit;

// The upvalue of each is the metatable of what it gives.
static MUTEX: Native = native!("task.mutex", |call| new(call, Mutex, 1));
static SEMAPHORE: Native = native!("task.semaphore", semaphore);
static LOCK: Native = native!("lock", lock);
static ACQUIRE: Native = native!("acquire", acquire);

static PERMIT_METHODS: [Native; 1] = [native!("release", release)];
static PERMIT_METAMETHODS: [Native; 1] = [native!("__close", release)];

pub fn open<'h>(call: &mut Call<'h>, module: Table<'h>) {
    let permit = call.class("permit", &PERMIT_METHODS, &PERMIT_METAMETHODS);
    for (name, maker, taker) in [("mutex", &MUTEX, &LOCK), ("semaphore", &SEMAPHORE, &ACQUIRE)] {
        let (metatable, method) = (call.class(name, &[], &[]), call.closure(taker, [permit.into()]));
        let methods = metatable.get_field(call, "__index").as_table().expect("`class` made it");
        methods.set_field(call, taker.name, method);
        let maker = call.closure(maker, [metatable.into()]);
        module.set_field(call, name, maker);
    }
}

fn new<T: std::any::Any + Send>(call: &mut Call<'_>, data: T, permits: u32) -> Result<Flow> {
    let semaphore = call.vm.heap.channel(0);
    semaphore.free_permits.set(permits);
    let wrapper = wrap(call, data, semaphore.into());
    call.ret(wrapper)
}

fn semaphore(call: &mut Call<'_>) -> Result<Flow> {
    let count = call.check_integer(0)?;
    let permits = u32::try_from(count).ok().filter(|permits| *permits > 0);
    let permits = permits
        .ok_or_else(|| call.argument_error(0, format!("permits must be from 1 to {}, got {count}", u32::MAX)))?;
    new(call, Semaphore, permits)
}

fn lock(call: &mut Call<'_>) -> Result<Flow> {
    let mutex = check_wrapped::<Mutex, _>(call, "mutex", Raw::as_channel)?;
    if mutex.free_permits.get() == 0 && call.vm.holds_permit_of(mutex) {
        return Err(call.error("deadlock: the task already holds this mutex"));
    }
    take(call, mutex)
}

fn acquire(call: &mut Call<'_>) -> Result<Flow> {
    let semaphore = check_wrapped::<Semaphore, _>(call, "semaphore", Raw::as_channel)?;
    take(call, semaphore)
}

fn take(call: &mut Call<'_>, semaphore: Gc<Channel>) -> Result<Flow> {
    let Some(permit) = call.vm.acquire(semaphore) else { return call.wait() };
    let permit: Value<'_> = wrap(call, Permit, permit.into());
    call.ret(permit)
}

fn release(call: &mut Call<'_>) -> Result<Flow> {
    let permit = check_wrapped::<Permit, _>(call, "permit", Raw::as_task)?;
    call.vm.release(permit);
    Ok(Flow::returning(0))
}
