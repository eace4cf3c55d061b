//! `next`, `pairs` and `ipairs`.

use crate::api::{Access, Call, Event, Flow, Intrinsic, Native, Result, Value};
use crate::meter::Meter;
use crate::native;
use crate::value::{self, Slot};
use neap_compiler::bytecode::ITER_VARS;

pub static NEXT: Native = native!("next", next).known_as(Intrinsic::Next);
pub static PAIRS: Native = native!("pairs", pairs).known_as(Intrinsic::Pairs);
pub static IPAIRS: Native = native!("ipairs", ipairs).known_as(Intrinsic::Ipairs);
pub static IPAIRS_STEP: Native = native!("for iterator", step_ipairs).known_as(Intrinsic::IpairsStep);

fn next(call: &mut Call<'_>) -> Result<Flow> {
    match call.check_table(0)?.next(call, call.get(1))? {
        Some((key, value)) => call.ret_all([key, value]),
        None => call.ret(Value::NIL),
    }
}

/// One turn of the generic loop at `state`, whose iterator is `next`: sets the cursor and the first two variables.
/// False, with nothing changed, if `next` would raise.
#[inline(never)] // It has results in memory, which would keep a handler from jumping to the next.
pub(crate) fn step_pairs(state: Slot, meter: &mut Meter) -> bool {
    let (cursor, variables) = (state.at(4u8), state.at(ITER_VARS));
    let Some(table) = state.at(1u8).get().as_table() else { return false };
    let Some(position) = table.position_after_hinted(state.at(2u8).get(), cursor.get().bits() as usize, meter) else {
        return false;
    };
    let (position, key, value) =
        table.next_charging(position, meter).unwrap_or((0, value::Value::NIL, value::Value::NIL));
    cursor.set(position as i64);
    variables.set(key);
    variables.at(1u8).set(value);
    true
}

fn pairs(call: &mut Call<'_>) -> Result<Flow> {
    let object = call.check_any(0)?;
    let handler = call.metamethod(object, Event::Pairs);
    if handler.is_nil() {
        return call.ret_all([(&NEXT).into(), object, Value::NIL]);
    }
    let at = call.prepare_call(handler);
    call.push(object);
    call.call_then(at, |call| {
        call.set_len(call.results_start() + 3);
        Ok(Flow::returning(3))
    })
}

fn ipairs(call: &mut Call<'_>) -> Result<Flow> {
    let object = call.check_any(0)?;
    call.ret_all([(&IPAIRS_STEP).into(), object, 0.into()])
}

fn step_ipairs(call: &mut Call<'_>) -> Result<Flow> {
    fn finish<'h>(call: &mut Call<'h>, item: Value<'h>) -> Result<Flow> {
        if item.is_nil() { call.ret(item) } else { call.ret_all([call.get(1), item]) }
    }
    let key = call.check_integer(1)?.wrapping_add(1);
    call.set(1, key);
    match call.index(call.get(0), key)? {
        Access::Done(item) => finish(call, item),
        Access::Call(at) => call.call_then(at, |call| {
            let item = call.take_result();
            finish(call, item)
        }),
    }
}
