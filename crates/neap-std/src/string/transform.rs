//! Strings made from one other: `sub`, `upper`, `lower`, `reverse` and `rep`.

use crate::job::{Job, PORTION, Text, Work};
use crate::output::Output;
use crate::position;
use neap_vm::api::{BYTES_PER_REDUCTION, Call, Flow, MAX_STRING, Result, Step};
use std::ops::Range;

/// Results up to this long are made on the native stack.
const SHORT: usize = 64;

pub fn sub(call: &mut Call<'_>) -> Result<Flow> {
    let whole = call.check_string(0)?;
    let bytes = whole.bytes();
    let start = position::start(call.check_integer(1)?, bytes.len());
    let end = position::end(position::optional(call, 2, -1)?, bytes.len());
    let slice = bytes.get(start..end).unwrap_or_default();
    if slice.len() == bytes.len() {
        return call.ret(call.get(0));
    }
    if let Some(shared) = call.share(whole, start..end) {
        return call.ret(shared);
    }
    if slice.len() > PORTION {
        return transform_long(call, start..end, End::Front, |_| {});
    }
    call.charge(slice.len() / BYTES_PER_REDUCTION);
    let string = call.string(slice);
    call.ret(string)
}

pub fn upper(call: &mut Call<'_>) -> Result<Flow> {
    transform(call, End::Front, <[u8]>::make_ascii_uppercase)
}

pub fn lower(call: &mut Call<'_>) -> Result<Flow> {
    transform(call, End::Front, <[u8]>::make_ascii_lowercase)
}

pub fn reverse(call: &mut Call<'_>) -> Result<Flow> {
    transform(call, End::Back, <[u8]>::reverse)
}

/// Where the next piece of the source comes from.
enum End {
    Front,
    Back,
}

#[inline(always)]
fn transform(call: &mut Call<'_>, end: End, change: fn(&mut [u8])) -> Result<Flow> {
    let bytes = call.check_string(0)?.bytes();
    let mut buffer = [0; SHORT];
    let Some(buffer) = buffer.get_mut(..bytes.len()) else { return transform_long(call, 0..bytes.len(), end, change) };
    buffer.copy_from_slice(bytes);
    change(buffer);
    let string = call.string(buffer);
    call.ret(string)
}

#[inline(never)]
fn transform_long(call: &mut Call<'_>, range: Range<usize>, end: End, change: fn(&mut [u8])) -> Result<Flow> {
    let mut output = Output::new(call);
    output.reserve(range.len());
    Transform { text: Text::check(call, 0)?, range, end, change, output }.run(call)
}

struct Transform {
    text: Text,
    /// What is still to do.
    range: Range<usize>,
    end: End,
    change: fn(&mut [u8]),
    output: Output,
}

impl Job for Transform {
    fn owned_bytes(&self) -> usize {
        self.output.capacity()
    }

    fn advance(&mut self, call: &mut Call<'_>, work: &mut Work) -> Result<Step> {
        let (Range { start, end }, filled) = (self.range.clone(), self.output.len());
        let len = (end - start).min(PORTION / 2);
        let piece;
        (piece, self.range) = match self.end {
            End::Front => (start..start + len, start + len..end),
            End::Back => (end - len..end, start..end - len),
        };
        self.output.append(&self.text.bytes(call)?[piece]);
        (self.change)(&mut self.output[filled..]);
        work.add(2 * len);
        if self.range.is_empty() { self.output.ret(call, work) } else { Ok(Step::Pause) }
    }
}

pub fn rep(call: &mut Call<'_>) -> Result<Flow> {
    let text = Text::check(call, 0)?;
    let count = call.check_integer(1)?.max(0) as usize;
    let separator = call.optional(2, Text::check)?;
    let gap = separator.map_or(0, |separator| separator.len);
    let Some(len) = (text.len + gap).checked_mul(count).filter(|&len| len <= MAX_STRING) else {
        return Err(call.error("resulting string too large"));
    };
    let len = len.saturating_sub(gap);
    if len <= SHORT && gap == 0 {
        let mut buffer = [0; SHORT];
        match *text.bytes(call)? {
            [byte] => buffer.fill(byte),
            ref bytes => buffer[..len].iter_mut().zip(bytes.iter().cycle()).for_each(|(to, from)| *to = *from),
        }
        let string = call.string(&buffer[..len]);
        return call.ret(string);
    }
    if !call.may_allocate(len) {
        return Err(call.memory_error());
    }
    let mut output = Output::new(call);
    output.reserve(len);
    Repeat { text, separator, len, output }.run(call)
}

struct Repeat {
    text: Text,
    separator: Option<Text>,
    len: usize,
    output: Output,
}

impl Job for Repeat {
    fn owned_bytes(&self) -> usize {
        self.output.capacity()
    }

    #[inline]
    fn advance(&mut self, call: &mut Call<'_>, work: &mut Work) -> Result<Step> {
        let text = self.text.bytes(call)?;
        let separator = self.separator.map_or(Ok(&[][..]), |separator| separator.bytes(call))?;
        let period = text.len() + separator.len();
        while self.output.len() < self.len {
            if work.is_due() {
                return Ok(Step::Pause);
            }
            let filled = self.output.len();
            let room = (self.len - filled).min(PORTION);
            if filled < period {
                let rest = if filled < text.len() { &text[filled..] } else { &separator[filled - text.len()..] };
                self.output.append(&rest[..rest.len().min(room)]);
            } else {
                // The output repeats, so it doubles by copying its own start, which stays in the cache.
                let start = filled % period;
                self.output.append_own(start..filled.min(start + room));
            }
            work.add(self.output.len() - filled);
        }
        self.output.ret(call, work)
    }
}
