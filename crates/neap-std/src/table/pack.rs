//! `table.pack` and `table.unpack`.

use super::list::{charge_values, readable};
use neap_vm::api::{Access, Call, Flow, Machine, Result, Step};

pub fn pack(call: &mut Call<'_>) -> Result<Flow> {
    let (table, count) = (call.pack(0), call.len());
    table.set_field(call, "n", count as i64);
    charge_values(call, count);
    call.ret(table)
}

pub fn unpack(call: &mut Call<'_>) -> Result<Flow> {
    if call.get(2).is_nil() {
        call.optional(1, Call::check_integer)?;
        return with_length!(call, unpack_until);
    }
    call.optional(1, Call::check_integer)?;
    let last = call.check_integer(2)?;
    unpack_until(call, last)
}

#[inline(always)]
fn unpack_until(call: &mut Call<'_>, last: i64) -> Result<Flow> {
    let first = call.optional(1, Call::check_integer)?.unwrap_or(1);
    if first > last {
        return Ok(Flow::returning(0));
    }
    let count = usize::try_from(last.abs_diff(first)).unwrap_or(usize::MAX).saturating_add(1);
    if !call.reserve(count) {
        return Err(call.error("too many results to unpack"));
    }
    let Some(table) = readable(call.get(0), first, count) else {
        return call.run(Unpack { first, count, done: 0, is_awaiting: false });
    };
    call.set_len(0);
    (0..count as i64).for_each(|offset| call.push(table.get_item(first + offset)));
    charge_values(call, count);
    Ok(Flow::returning(count))
}

struct Unpack {
    first: i64,
    count: usize,
    done: usize,
    is_awaiting: bool,
}

impl Machine for Unpack {
    fn step(&mut self, call: &mut Call<'_>) -> Result<Step> {
        if self.is_awaiting {
            call.set_len(call.results_start() + 1);
        }
        while self.done < self.count {
            let key = self.first + self.done as i64;
            self.done += 1;
            call.charge(1);
            match call.index(call.get(0), key)? {
                Access::Done(item) => call.push(item),
                Access::Call(at) => {
                    self.is_awaiting = true;
                    return Ok(Step::Call(at));
                }
            }
        }
        Ok(Step::Return(self.count))
    }
}
