//! `table.insert` and `table.remove`.

use super::copy::{Copier, Range};
use super::list::{READ_AND_WRITE, check_list, readable, writable};
use neap_vm::api::{Access, Call, Event, Flow, Machine, Result, Step, Table, Value};

/// The first argument, if writing to it and taking its length need no metamethod.
#[inline(always)]
fn plain<'h>(call: &Call<'h>) -> Option<Table<'h>> {
    writable(call.get(0)).filter(|table| !table.may_handle(Event::Length))
}

#[inline(always)]
pub fn insert(call: &mut Call<'_>) -> Result<Flow> {
    let Some(table) = plain(call).filter(|_| call.len() == 2) else { return insert_anywhere(call) };
    table.set_item(call, table.border() as i64 + 1, call.get(1));
    call.check_growth()?;
    Ok(Flow::returning(0))
}

#[inline(never)]
fn insert_anywhere(call: &mut Call<'_>) -> Result<Flow> {
    check_list(call, 0, READ_AND_WRITE)?;
    with_length!(call, insert_with_length)
}

fn insert_with_length(call: &mut Call<'_>, length: i64) -> Result<Flow> {
    let end = length.wrapping_add(1);
    let position = match call.len() {
        2 => end,
        3 => call.check_integer(1)?,
        _ => return Err(call.error("wrong number of arguments to 'insert'")),
    };
    if call.len() == 3 && position.wrapping_sub(1) as u64 >= end as u64 {
        return Err(call.argument_error(1, "position out of bounds"));
    }
    let count = if position < end { end.abs_diff(position) } else { 0 };
    let range = Range { from: position, to: position.wrapping_add(1), count, is_backward: true };
    let Some(table) = plain(call).and_then(|table| readable(table.into(), position, count as usize)) else {
        return call.run(Shift::new(range, Stage::Copying, position, false));
    };
    if count > 0 {
        // The array grows first, so that the rest is one block inside it.
        table.set_item(call, end, table.get_item(length));
        call.check_growth()?;
        Range { count: count - 1, ..range }.copy_raw(call, table, table);
    }
    table.set_item(call, position, call.get(call.len() - 1));
    call.check_growth()?;
    Ok(Flow::returning(0))
}

#[inline(always)]
pub fn remove(call: &mut Call<'_>) -> Result<Flow> {
    let Some(table) = plain(call).filter(|table| call.len() == 1 && table.border() > 0) else {
        return remove_anywhere(call);
    };
    let last = table.border() as i64;
    let item = table.get_item(last);
    table.set_item(call, last, Value::NIL);
    call.ret(item)
}

#[inline(never)]
fn remove_anywhere(call: &mut Call<'_>) -> Result<Flow> {
    check_list(call, 0, READ_AND_WRITE)?;
    with_length!(call, remove_with_length)
}

fn remove_with_length(call: &mut Call<'_>, length: i64) -> Result<Flow> {
    let position = call.optional(1, Call::check_integer)?.unwrap_or(length);
    if position != length && position.wrapping_sub(1) as u64 > length as u64 {
        return Err(call.argument_error(1, "position out of bounds"));
    }
    let last = position.max(length);
    let range =
        Range { from: position.wrapping_add(1), to: position, count: last.abs_diff(position), is_backward: false };
    let Some(table) = plain(call).and_then(|table| readable(table.into(), position, range.count as usize + 1)) else {
        return call.run(Shift::new(range, Stage::Taking(position), last, true));
    };
    let item = table.get_item(position);
    if range.count > 0 {
        range.copy_raw(call, table, table);
    }
    table.set_item(call, last, Value::NIL);
    call.ret(item)
}

enum Stage {
    Taking(i64),
    AwaitingItem,
    Copying,
    AwaitingStore,
}

/// Either function, with metamethods. The top of the frame holds the item that goes in or has come out.
struct Shift {
    copier: Copier,
    stage: Stage,
    /// The key that the shift frees.
    gap: i64,
    is_removal: bool,
}

impl Shift {
    fn new(range: Range, stage: Stage, gap: i64, is_removal: bool) -> Shift {
        Shift { copier: Copier::new(0, 0, range), stage, gap, is_removal }
    }
}

impl Machine for Shift {
    fn step(&mut self, call: &mut Call<'_>) -> Result<Step> {
        let done = Step::Return(self.is_removal.into());
        match self.stage {
            Stage::Taking(position) => match call.index(call.get(0), position)? {
                Access::Done(item) => call.push(item),
                Access::Call(at) => {
                    self.stage = Stage::AwaitingItem;
                    return Ok(Step::Call(at));
                }
            },
            Stage::AwaitingItem => call.set_len(call.results_start() + 1),
            Stage::Copying => {}
            Stage::AwaitingStore => {
                call.take_result();
                return Ok(done);
            }
        }
        self.stage = Stage::Copying;
        if let Some(step) = self.copier.advance(call)? {
            return Ok(step);
        }
        self.stage = Stage::AwaitingStore;
        let filling = if self.is_removal { Value::NIL } else { call.get(call.len() - 1) };
        Ok(match call.assign(call.get(0), self.gap, filling)? {
            Access::Done(_) => done,
            Access::Call(at) => Step::Call(at),
        })
    }
}
