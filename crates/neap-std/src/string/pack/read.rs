//! `string.unpack`.

use super::layout::{Field, Kind, Layout};
use crate::job::{Job, PORTION, Text, Work, at_most, cost};
use crate::output::Output;
use crate::position;
use neap_vm::api::{Call, Flow, Result, Step};

const DATA: usize = 1;
const TOO_SHORT: &str = "data string too short";

pub fn unpack(call: &mut Call<'_>) -> Result<Flow> {
    let (layout, data) = (Layout::new(call)?, Text::check(call, DATA)?);
    let offset = position::start(position::optional(call, 2, 1)?, data.len);
    if offset > data.len {
        return Err(call.argument_error(2, "initial position out of string"));
    }
    Unpack { layout, data, offset, first_result: call.len(), long: None }.run(call)
}

struct Unpack {
    layout: Layout,
    data: Text,
    offset: usize,
    first_result: usize,
    long: Option<LongString>,
}

/// A string that takes more than a portion to copy.
struct LongString {
    /// `None` if a zero ends it.
    len: Option<usize>,
    output: Output,
}

impl Job for Unpack {
    fn owned_bytes(&self) -> usize {
        self.long.as_ref().map_or(0, |long| long.output.capacity())
    }

    #[inline(always)]
    fn advance(&mut self, call: &mut Call<'_>, work: &mut Work) -> Result<Step> {
        let (format, data) = (self.layout.format.bytes(call)?, self.data.bytes(call)?);
        while !work.is_due() {
            if self.long.is_some() {
                self.continue_string(call, data, work)?;
            } else if let Some(field) = self.layout.next(call, format, self.offset, work)? {
                self.read(call, data, field, work)?;
            } else {
                call.push(self.offset as i64 + 1);
                return Ok(Step::Return(call.len() - self.first_result));
            }
        }
        Ok(Step::Pause)
    }
}

impl Unpack {
    #[inline(always)]
    fn read(&mut self, call: &mut Call<'_>, data: &[u8], field: Field, work: &mut Work) -> Result<()> {
        let start = self.offset + field.padding;
        let bytes = data.get(start..start + field.size).ok_or_else(|| call.argument_error(DATA, TOO_SHORT))?;
        if !call.reserve(2) {
            return Err(call.error("stack overflow (too many results)"));
        }
        self.offset = start + if field.kind == Kind::Fixed { 0 } else { field.size };
        match field.kind {
            Kind::Padding => {}
            Kind::Signed | Kind::Unsigned => {
                let integer = self.integer(call, bytes, field.kind == Kind::Signed)?;
                call.push(integer);
            }
            Kind::Float => {
                let bits = self.bits(bytes);
                call.push(if field.size == 4 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) });
            }
            Kind::Fixed => self.begin_string(call, data, Some(field.size), work),
            Kind::Counted => match self.integer(call, bytes, false)? as usize {
                len if len <= data.len() - self.offset => self.begin_string(call, data, Some(len), work),
                _ => return Err(call.argument_error(DATA, TOO_SHORT)),
            },
            Kind::Terminated => self.begin_string(call, data, None, work),
        }
        Ok(())
    }

    /// The low 64 bits.
    #[inline(always)]
    fn bits(&self, bytes: &[u8]) -> u64 {
        let add = |bits: u64, byte: &u8| bits << 8 | u64::from(*byte);
        if self.layout.is_little { bytes.iter().rfold(0, add) } else { bytes.iter().fold(0, add) }
    }

    #[inline(always)]
    fn integer(&self, call: &mut Call<'_>, bytes: &[u8], is_signed: bool) -> Result<i64> {
        let integer = self.bits(bytes) as i64;
        if bytes.len() <= 8 {
            let unused = 64 - 8 * bytes.len();
            return Ok(if is_signed { integer << unused >> unused } else { integer });
        }
        let high = if self.layout.is_little { &bytes[8..] } else { &bytes[..bytes.len() - 8] };
        let extension = if is_signed && integer < 0 { u8::MAX } else { 0 };
        if high.iter().any(|&byte| byte != extension) {
            return Err(call.error(format!("{}-byte integer does not fit into Lua Integer", bytes.len())));
        }
        Ok(integer)
    }

    fn begin_string(&mut self, call: &mut Call<'_>, data: &[u8], len: Option<usize>, work: &mut Work) {
        match string_end(&data[self.offset..], len) {
            Some((bytes, used)) => {
                let string = call.string(bytes);
                call.push(string);
                work.add(cost::VALUE + used);
                self.offset += used;
            }
            None => self.long = Some(LongString { len, output: Output::default() }),
        }
    }

    #[cold]
    fn continue_string(&mut self, call: &mut Call<'_>, data: &[u8], work: &mut Work) -> Result<()> {
        let Some(LongString { len, output }) = &mut self.long else { return Ok(()) };
        let rest = &data[self.offset..];
        let end = string_end(rest, len.map(|len| len - output.len()));
        let (piece, used) = end.unwrap_or((at_most(rest, PORTION), PORTION));
        if end.is_none() && rest.len() <= PORTION {
            return Err(call.argument_error(DATA, "unfinished string for format 'z'"));
        }
        let missing = len.map_or(0, |len| len - output.len());
        output.reserve(missing);
        output.append(piece);
        work.add(used);
        self.offset += used;
        if end.is_some() {
            let string = output.finish(call, work)?;
            call.push(string);
            self.long = None;
        }
        Ok(())
    }
}

/// If a string ends within a portion of `data`: its bytes, and how many it takes up.
fn string_end(data: &[u8], len: Option<usize>) -> Option<(&[u8], usize)> {
    let near = at_most(data, PORTION);
    match len {
        Some(len) => near.get(..len).map(|bytes| (bytes, len)),
        None => memchr::memchr(0, near).map(|len| (&near[..len], len + 1)),
    }
}
