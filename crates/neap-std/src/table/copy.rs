//! Copying a range of items, and `table.move`.

use super::list::{charge_values, check_list, readable, writable};
use neap_vm::api::{Access, Call, Event, Flow, Machine, Result, Step, Table};

/// Items that are copied between two chances to pause.
const PIECE: u64 = 1024;

/// Which items go where, and in which order.
#[derive(Clone, Copy)]
pub struct Range {
    pub from: i64,
    pub to: i64,
    pub count: u64,
    pub is_backward: bool,
}

impl Range {
    /// Splits off the items that go first.
    #[inline(always)]
    fn take(&mut self, most: u64) -> Range {
        let (count, mut first) = (self.count.min(most), *self);
        self.count -= count;
        first.count = count;
        let (later, skipped) = if self.is_backward { (&mut first, self.count) } else { (self, count) };
        later.from = later.from.wrapping_add_unsigned(skipped);
        later.to = later.to.wrapping_add_unsigned(skipped);
        first
    }

    /// Ignores metamethods, and does not pause.
    #[inline]
    pub fn copy_raw<'h>(self, call: &mut Call<'h>, source: Table<'h>, target: Table<'h>) {
        let count = self.count as usize;
        if source == target && source.move_items(call, self.from, self.to, count) {
            return charge_values(call, count);
        }
        charge_values(call, 2 * count);
        for step in 0..count as i64 {
            let offset = if self.is_backward { count as i64 - 1 - step } else { step };
            target.set_item(call, self.to.wrapping_add(offset), source.get_item(self.from.wrapping_add(offset)));
        }
    }
}

#[derive(Clone, Copy)]
enum Awaiting {
    Nothing,
    /// The item that goes under this key.
    Read(i64),
    Write,
}

/// Copies between the lists at two indices of the frame. A part of other machines.
pub struct Copier {
    source: usize,
    target: usize,
    rest: Range,
    /// Items left of a piece that needs metamethods.
    singles: u64,
    awaiting: Awaiting,
}

impl Copier {
    pub fn new(source: usize, target: usize, range: Range) -> Copier {
        Copier { source, target, rest: range, singles: 0, awaiting: Awaiting::Nothing }
    }

    /// `None` once it is done.
    #[inline]
    pub fn advance(&mut self, call: &mut Call<'_>) -> Result<Option<Step>> {
        loop {
            let read = match std::mem::replace(&mut self.awaiting, Awaiting::Nothing) {
                Awaiting::Read(key) => Some((key, call.take_result())),
                Awaiting::Write => {
                    call.take_result();
                    None
                }
                Awaiting::Nothing if self.rest.count == 0 => return Ok(None),
                Awaiting::Nothing if self.singles == 0 && self.copy_piece(call)? => None,
                Awaiting::Nothing => {
                    let Range { from, to, .. } = self.rest.take(1);
                    self.singles -= 1;
                    call.charge(1);
                    match call.index(call.get(self.source), from)? {
                        Access::Done(item) => Some((to, item)),
                        Access::Call(at) => {
                            self.awaiting = Awaiting::Read(to);
                            return Ok(Some(Step::Call(at)));
                        }
                    }
                }
            };
            if let Some((key, item)) = read
                && let Access::Call(at) = call.assign(call.get(self.target), key, item)?
            {
                self.awaiting = Awaiting::Write;
                return Ok(Some(Step::Call(at)));
            }
            if self.rest.count > 0 && call.must_pause() {
                return Ok(Some(Step::Pause));
            }
        }
    }

    /// False if the next piece has to go one item at a time.
    #[inline]
    fn copy_piece(&mut self, call: &mut Call<'_>) -> Result<bool> {
        let mut rest = self.rest;
        let piece = rest.take(PIECE);
        let source = readable(call.get(self.source), piece.from, piece.count as usize);
        let Some((source, target)) = source.zip(writable(call.get(self.target))) else {
            self.singles = piece.count;
            return Ok(false);
        };
        piece.copy_raw(call, source, target);
        self.rest = rest;
        call.check_growth().map(|()| true)
    }
}

/// Returns the target.
impl Machine for Copier {
    #[inline]
    fn step(&mut self, call: &mut Call<'_>) -> Result<Step> {
        Ok(self.advance(call)?.unwrap_or_else(|| {
            call.set_len(self.target + 1);
            Step::Return(1)
        }))
    }
}

pub fn move_items(call: &mut Call<'_>) -> Result<Flow> {
    let (from, last, to) = (call.check_integer(1)?, call.check_integer(2)?, call.check_integer(3)?);
    let target = if call.get(4).is_nil() { 0 } else { 4 };
    check_list(call, 0, &[Event::Index])?;
    check_list(call, target, &[Event::NewIndex])?;
    if last < from {
        return call.ret(call.get(target));
    }
    let Some(span) = last.checked_sub(from).filter(|&span| span < i64::MAX) else {
        return Err(call.argument_error(2, "too many elements to move"));
    };
    if to.checked_add(span).is_none() {
        return Err(call.argument_error(3, "destination wrap around"));
    }
    // Two proxies that have `__eq` may stand for one list. Going backward is right for them either way.
    let may_be_same = call.get(0).raw_equal(call.get(target))
        || [0, target].iter().any(|&list| !call.metamethod(call.get(list), Event::Equal).is_nil());
    let is_backward = from < to && to <= last && may_be_same;
    call.run(Copier::new(0, target, Range { from, to, count: span as u64 + 1, is_backward }))
}
