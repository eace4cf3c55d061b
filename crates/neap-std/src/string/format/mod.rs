//! `string.format`.

mod float;
mod integer;
mod quote;
mod spec;

use super::substitute::until_escape;
use crate::job::{Job, PORTION, Text, Work, at_most, cost};
use crate::output::Output;
use crate::text::{take_display, to_display};
use neap_vm::api::{Access, Call, Flow, Result, Step, Str};
use spec::{ALTERNATE, LEFT, PLUS, PRECISION, SPACE, Spec, ZERO};
use std::fmt::Write;

/// No width or precision reaches this.
const WIDE: usize = 100;

/// How far the current conversion has got. One that stops is parsed again when the job goes on.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Start,
    /// `__tostring` has been called.
    Called,
    /// This many bytes of the argument have been escaped, or searched for zeros.
    Scanned(usize),
}

struct Format {
    format: Text,
    at: usize,
    argument: usize,
    stage: Stage,
    output: Output,
}

pub fn format(call: &mut Call<'_>) -> Result<Flow> {
    Format { format: Text::check(call, 0)?, at: 0, argument: 1, stage: Stage::Start, output: Output::new(call) }
        .run(call)
}

impl Job for Format {
    fn owned_bytes(&self) -> usize {
        self.output.capacity()
    }

    #[inline(always)]
    fn advance(&mut self, call: &mut Call<'_>, work: &mut Work) -> Result<Step> {
        let format = self.format.bytes(call)?;
        self.output.check_size(call)?;
        loop {
            let rest = &format[self.at..];
            self.at += match *rest {
                [] => return self.output.ret(call, work),
                _ if work.is_due() => return Ok(Step::Pause),
                [b'%', b'%', ..] => {
                    self.output.push(b'%');
                    work.add(cost::STEP);
                    2
                }
                [b'%', ..] => {
                    if self.argument >= call.len() {
                        return Err(call.argument_error(self.argument, "no value"));
                    }
                    let spec = Spec::parse(call, rest)?;
                    if let Some(step) = self.convert(call, &spec, work)? {
                        return Ok(step);
                    }
                    work.add(cost::VALUE);
                    (self.argument, self.stage) = (self.argument + 1, Stage::Start);
                    spec.text.len()
                }
                [byte, b'%', ..] | [byte] => {
                    self.output.push(byte);
                    1
                }
                _ => {
                    let plain = until_escape(at_most(rest, PORTION));
                    self.output.append(plain);
                    work.add(plain.len());
                    plain.len()
                }
            };
        }
    }
}

impl Format {
    /// Gives the step to take first, if the conversion is not done.
    #[inline(always)]
    fn convert(&mut self, call: &mut Call<'_>, spec: &Spec<'_>, work: &mut Work) -> Result<Option<Step>> {
        let (index, start) = (self.argument, self.output.len());
        match spec.letter {
            b's' => return self.display(call, spec, work),
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => {
                let value = call.check_integer(index)?;
                let flags = match spec.letter {
                    b'd' | b'i' => PLUS | SPACE,
                    b'u' => 0,
                    _ => ALTERNATE,
                };
                spec.allow(call, flags | LEFT | ZERO | PRECISION)?;
                integer::write(&mut self.output, spec, value);
            }
            b'f' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => {
                // Stock Lua looks at the argument first, except for `%a`.
                if !spec.letter.eq_ignore_ascii_case(&b'a') {
                    call.check_float(index)?;
                }
                spec.allow(call, LEFT | PLUS | SPACE | ALTERNATE | ZERO | PRECISION)?;
                float::write(&mut self.output, spec, call.check_float(index)?);
                work.add((self.output.len() - start) * cost::STEP);
            }
            b'c' => {
                spec.allow(call, LEFT)?;
                self.output.push(call.check_integer(index)? as u8);
                spec.pad(&mut self.output, start, None);
            }
            b'p' => {
                spec.allow(call, LEFT)?;
                let _ = match call.get(index).address().filter(|&address| address != 0) {
                    Some(address) => write!(self.output, "{address:#x}"),
                    None => write!(self.output, "(null)"),
                };
                spec.pad(&mut self.output, start, None);
            }
            b'q' if spec.is_bare() => return self.quote(call, work),
            b'q' => return Err(call.error("specifier '%q' cannot have modifiers")),
            _ => return Err(spec.error(call, "invalid conversion '", "' to 'format'")),
        }
        Ok(None)
    }

    #[inline(always)]
    fn display(&mut self, call: &mut Call<'_>, spec: &Spec<'_>, work: &mut Work) -> Result<Option<Step>> {
        let argument = call.get(self.argument);
        let text = match (self.stage, argument.as_string()) {
            (Stage::Called, _) => take_display(call)?,
            (Stage::Scanned(_), Some(text)) => text,
            _ => match to_display(call, argument)? {
                Access::Done(text) => text,
                Access::Call(at) => {
                    self.stage = Stage::Called;
                    return Ok(Some(Step::Call(at)));
                }
            },
        };
        let mut bytes = text.bytes();
        if !spec.is_bare() {
            let (from, piece) = self.unscanned(bytes);
            let piece = at_most(piece, PORTION);
            if memchr::memchr(0, piece).is_some() {
                return Err(call.argument_error(self.argument, "string contains zeros"));
            }
            work.add(piece.len());
            if from + piece.len() < bytes.len() {
                return self.stop_at(call, text, from + piece.len());
            }
            spec.allow(call, LEFT | PRECISION)?;
            bytes = at_most(bytes, spec.precision().unwrap_or(usize::MAX));
        }
        let start = self.output.len();
        if !self.output.copy(bytes, work) {
            return self.stop_at(call, text, bytes.len());
        }
        if bytes.len() < WIDE {
            spec.pad(&mut self.output, start, None);
        }
        Ok(None)
    }

    fn quote(&mut self, call: &mut Call<'_>, work: &mut Work) -> Result<Option<Step>> {
        let Some(text) = call.get(self.argument).as_string() else {
            return quote::write_constant(call, &mut self.output, self.argument).map(|()| None);
        };
        let (from, rest) = self.unscanned(text.bytes());
        self.output.fill(b'"', usize::from(from == 0));
        let len = quote::escape(&mut self.output, rest, work);
        if len < rest.len() {
            return self.stop_at(call, text, from + len);
        }
        self.output.push(b'"');
        Ok(None)
    }

    #[inline(always)]
    fn unscanned<'b>(&self, bytes: &'b [u8]) -> (usize, &'b [u8]) {
        let from = if let Stage::Scanned(from) = self.stage { from.min(bytes.len()) } else { 0 };
        (from, &bytes[from..])
    }

    /// Keeps the text in its argument's place.
    fn stop_at<'h>(&mut self, call: &mut Call<'h>, text: Str<'h>, scanned: usize) -> Result<Option<Step>> {
        call.set(self.argument, text);
        self.stage = Stage::Scanned(scanned);
        Ok(Some(Step::Pause))
    }
}
