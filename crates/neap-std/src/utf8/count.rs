//! Counting characters: `utf8.len` and `utf8.offset`.

use super::encoding::{continues_at, decode, is_continuation};
use crate::job::{Job, PORTION, Text, Work, cost};
use crate::position;
use neap_vm::api::{Call, Flow, Result, Step, Value};
use std::ops::Range;

/// Bytes in a portion.
const PIECE: usize = PORTION / cost::BYTE;

pub fn len(call: &mut Call<'_>) -> Result<Flow> {
    let text = Text::check(call, 0)?;
    let first = position::from_front(position::optional(call, 1, 1)?, text.len);
    let last = position::from_front(position::optional(call, 2, -1)?, text.len);
    if !(1..=text.len + 1).contains(&first) {
        return Err(call.argument_error(1, "initial position out of bounds"));
    }
    if last > text.len {
        return Err(call.argument_error(2, "final position out of bounds"));
    }
    Count { text, range: first - 1..last, is_lax: call.get(3).is_truthy(), count: 0 }.run(call)
}

struct Count {
    text: Text,
    range: Range<usize>,
    is_lax: bool,
    count: usize,
}

impl Job for Count {
    #[inline(always)]
    fn advance(&mut self, call: &mut Call<'_>, work: &mut Work) -> Result<Step> {
        let bytes = self.text.bytes(call)?;
        let (mut at, end, mut count) = (self.range.start, self.range.end.min(self.range.start + PIECE), self.count);
        work.add((at..end).len() * cost::BYTE);
        while at < end {
            if bytes[at].is_ascii() {
                let run = bytes[at..end].first_chunk().map_or(1, |&word| ascii_prefix(word));
                (at, count) = (at + run, count + run);
            } else if let Some((_, next)) = decode(bytes, at, self.is_lax) {
                (at, count) = (next, count + 1);
            } else {
                call.push(Value::NIL);
                call.push(at as i64 + 1);
                return Ok(Step::Return(2));
            }
        }
        (self.range.start, self.count) = (at, count);
        if !self.range.is_empty() {
            return Ok(Step::Pause);
        }
        call.push(count as i64);
        Ok(Step::Return(1))
    }
}

#[inline(always)]
fn ascii_prefix(word: [u8; 8]) -> usize {
    (u64::from_le_bytes(word) & u64::from_le_bytes([0x80; 8])).trailing_zeros() as usize / 8
}

pub fn offset(call: &mut Call<'_>) -> Result<Flow> {
    let (text, count) = (Text::check(call, 0)?, call.check_integer(1)?);
    let default = if count >= 0 { 1 } else { text.len as i64 + 1 };
    let at = position::from_front(position::optional(call, 2, default)?, text.len).wrapping_sub(1);
    if at > text.len {
        return Err(call.argument_error(2, "position out of bounds"));
    }
    let is_inside = continues_at(text.bytes(call)?, at);
    if is_inside && count != 0 {
        return Err(call.error("initial position is a continuation byte"));
    }
    let left = match count {
        0 => usize::from(is_inside && at > 0),
        1.. => count as usize - 1,
        _ => count.unsigned_abs() as usize,
    };
    Walk { text, at, left, is_forward: count > 0 }.run(call)
}

/// Goes `left` starts of characters from `at`. Both ends of the string count as starts.
struct Walk {
    text: Text,
    at: usize,
    left: usize,
    is_forward: bool,
}

impl Job for Walk {
    #[inline(always)]
    fn advance(&mut self, call: &mut Call<'_>, work: &mut Work) -> Result<Step> {
        let bytes = self.text.bytes(call)?;
        let end = if self.is_forward { bytes.len() } else { 0 };
        while self.left > 0 && self.at != end {
            if work.is_due() {
                return Ok(Step::Pause);
            }
            // No more bytes than there are characters to go, so it cannot overshoot.
            let stride = self.left.min(PIECE).min(self.at.abs_diff(end));
            let next = if self.is_forward { self.at + stride } else { self.at - stride };
            let between = &bytes[self.at.min(next) + 1..self.at.max(next)];
            let starts: u16 = between.iter().map(|&byte| u16::from(!is_continuation(byte))).sum();
            self.left -= usize::from(starts) + usize::from(next == end || !is_continuation(bytes[next]));
            self.at = next;
            work.add(cost::STEP + 2 * stride);
        }
        call.push((self.left == 0).then_some(self.at as i64 + 1));
        Ok(Step::Return(1))
    }
}
