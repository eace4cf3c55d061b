//! `string.byte` and `string.char`: between strings and numbers.

use crate::job::{Job, Text, Work, cost};
use crate::output::Output;
use crate::position;
use neap_vm::api::{Call, Flow, Result, Step};
use std::ops::Range;

/// Fewer values than this cost nothing beyond the call.
const FEW: usize = 16;

pub fn byte(call: &mut Call<'_>) -> Result<Flow> {
    let bytes = call.check_string(0)?.bytes();
    let first = position::optional(call, 1, 1)?;
    let last = position::optional(call, 2, first)?;
    let range = position::start(first, bytes.len())..position::end(last, bytes.len());
    match bytes.get(range.clone()).unwrap_or_default() {
        &[byte] => call.ret(i64::from(byte)),
        few if few.len() < FEW => {
            few.iter().for_each(|&byte| call.push(i64::from(byte)));
            Ok(Flow::returning(few.len()))
        }
        _ => spread(call, range),
    }
}

#[inline(never)]
fn spread(call: &mut Call<'_>, range: Range<usize>) -> Result<Flow> {
    reserve_slice(call, range.len())?;
    Spread { text: Text::check(call, 0)?, count: range.len(), range }.run(call)
}

/// Makes room for a value for each byte of a slice.
pub fn reserve_slice(call: &mut Call<'_>, len: usize) -> Result<()> {
    if call.reserve(len) { Ok(()) } else { Err(call.error("stack overflow (string slice too long)")) }
}

struct Spread {
    text: Text,
    range: Range<usize>,
    count: usize,
}

impl Job for Spread {
    fn advance(&mut self, call: &mut Call<'_>, work: &mut Work) -> Result<Step> {
        const PIECE: usize = 4096;
        let end = self.range.end.min(self.range.start + PIECE);
        let piece = &self.text.bytes(call)?[self.range.start..end];
        piece.iter().for_each(|&byte| call.push(i64::from(byte)));
        work.add(piece.len() * cost::BYTE);
        self.range.start = end;
        Ok(if self.range.is_empty() { Step::Return(self.count) } else { Step::Pause })
    }
}

pub fn char(call: &mut Call<'_>) -> Result<Flow> {
    if call.len() >= FEW {
        return gather(call, |call, index, output| check_byte(call, index).map(|byte| output.push(byte)));
    }
    let mut bytes = [0; FEW];
    let bytes = &mut bytes[..call.len()];
    for (index, byte) in bytes.iter_mut().enumerate() {
        *byte = check_byte(call, index)?;
    }
    let string = call.string(bytes);
    call.ret(string)
}

#[inline(always)]
fn check_byte(call: &mut Call<'_>, index: usize) -> Result<u8> {
    u8::try_from(call.check_integer(index)?).map_err(|_| call.argument_error(index, "value out of range"))
}

/// Returns the string of what `write` makes of each argument.
#[inline(never)]
pub fn gather<W>(call: &mut Call<'_>, write: W) -> Result<Flow>
where
    W: Fn(&mut Call<'_>, usize, &mut Output) -> Result<()> + Send + 'static,
{
    Gather { write, output: Output::new(call), next: 0 }.run(call)
}

struct Gather<W> {
    write: W,
    output: Output,
    next: usize,
}

impl<W: Fn(&mut Call<'_>, usize, &mut Output) -> Result<()> + Send + 'static> Job for Gather<W> {
    fn owned_bytes(&self) -> usize {
        self.output.capacity()
    }

    fn advance(&mut self, call: &mut Call<'_>, work: &mut Work) -> Result<Step> {
        const PIECE: usize = 1024;
        let piece = self.next..call.len().min(self.next + PIECE);
        work.add(piece.len() * cost::STEP);
        self.next = piece.end;
        for index in piece {
            (self.write)(call, index, &mut self.output)?;
        }
        if self.next < call.len() { Ok(Step::Pause) } else { self.output.ret(call, work) }
    }
}
