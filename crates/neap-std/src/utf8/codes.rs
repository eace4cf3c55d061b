//! Between strings and code points: `utf8.char`, `utf8.codepoint` and `utf8.codes`.

use super::encoding::{MAX_CODE, continues_at, decode};
use crate::job::{Job, Text, Work, cost};
use crate::position;
use crate::string::bytes::{gather, reserve_slice};
use neap_compiler::encode_utf8;
use neap_vm::api::{Call, Flow, Native, Result, Step, Value};
use neap_vm::native;
use std::ops::Range;

const INVALID: &str = "invalid UTF-8 code";

static STRICT_ITERATOR: Native = native!("for iterator", next_code::<false>);
static LAX_ITERATOR: Native = native!("for iterator", next_code::<true>);

pub fn char(call: &mut Call<'_>) -> Result<Flow> {
    if call.len() != 1 {
        return gather(call, |call, index, output| {
            check_code(call, index).map(|code| encode_utf8(code, |byte| output.push(byte)))
        });
    }
    let (mut bytes, mut len) = ([0; 6], 0);
    encode_utf8(check_code(call, 0)?, |byte| {
        bytes[len] = byte;
        len += 1;
    });
    let string = call.string(&bytes[..len]);
    call.ret(string)
}

#[inline(always)]
fn check_code(call: &mut Call<'_>, index: usize) -> Result<u32> {
    let code = u32::try_from(call.check_integer(index)?).ok().filter(|&code| code <= MAX_CODE);
    code.ok_or_else(|| call.argument_error(index, "value out of range"))
}

pub fn codepoint(call: &mut Call<'_>) -> Result<Flow> {
    let text = Text::check(call, 0)?;
    let first = position::from_front(position::optional(call, 1, 1)?, text.len);
    let last = position::from_front(position::optional(call, 2, first as i64)?, text.len);
    if first == 0 || last > text.len {
        return Err(call.argument_error(if first == 0 { 1 } else { 2 }, "out of bounds"));
    }
    let range = first - 1..last;
    if range.len() > 1 {
        reserve_slice(call, range.len())?;
    }
    Decode { text, range, is_lax: call.get(3).is_truthy(), first_result: call.len() }.run(call)
}

struct Decode {
    text: Text,
    range: Range<usize>,
    is_lax: bool,
    first_result: usize,
}

impl Job for Decode {
    #[inline(always)]
    fn advance(&mut self, call: &mut Call<'_>, work: &mut Work) -> Result<Step> {
        let bytes = self.text.bytes(call)?;
        while !self.range.is_empty() {
            if work.is_due() {
                return Ok(Step::Pause);
            }
            let (code, next) = decode(bytes, self.range.start, self.is_lax).ok_or_else(|| call.error(INVALID))?;
            call.push(i64::from(code));
            self.range.start = next;
            work.add(cost::STEP);
        }
        Ok(Step::Return(call.len() - self.first_result))
    }
}

pub fn codes(call: &mut Call<'_>) -> Result<Flow> {
    let text = call.check_string(0)?;
    if continues_at(text.bytes(), 0) {
        return Err(call.argument_error(0, INVALID));
    }
    let iterator = if call.get(1).is_truthy() { &LAX_ITERATOR } else { &STRICT_ITERATOR };
    call.ret_all([iterator.into(), text.into(), 0.into()])
}

fn next_code<const IS_LAX: bool>(call: &mut Call<'_>) -> Result<Flow> {
    /// Only a position that the loop did not give can be followed by this many continuation bytes.
    const MAX_SKIPPED: usize = 1024;
    let bytes = call.check_string(0)?.bytes();
    let after = call.coerce_to_integer(call.get(1)).unwrap_or(0) as usize;
    let mut at = after;
    while continues_at(bytes, at) {
        at += 1;
        if at - after == MAX_SKIPPED {
            call.set_len(1);
            call.push(at as i64);
            call.charge(MAX_SKIPPED / 16);
            return call.pause_then(next_code::<IS_LAX>);
        }
    }
    if at >= bytes.len() {
        return Ok(Flow::returning(0));
    }
    match decode(bytes, at, IS_LAX).filter(|&(_, next)| !continues_at(bytes, next)) {
        Some((code, _)) => call.ret_all([at as i64 + 1, code.into()].map(Value::from)),
        None => Err(call.error(INVALID)),
    }
}
