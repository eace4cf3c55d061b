//! `string.pack`.

use super::layout::{Field, Kind, Layout, MAX_INTEGER_SIZE};
use crate::job::{Job, PORTION, Text, Work, at_most};
use crate::output::Output;
use neap_vm::api::{Call, Flow, Result, Step, Value};

pub fn pack(call: &mut Call<'_>) -> Result<Flow> {
    let layout = Layout::new(call)?;
    // Stock Lua reports a missing argument as nil.
    call.push(Value::NIL);
    Pack { layout, argument: 0, string: None, output: Output::new(call) }.run(call)
}

struct Pack {
    layout: Layout,
    /// The last one used.
    argument: usize,
    string: Option<StringField>,
    output: Output,
}

/// A string that is being written, and the zeros after it.
#[derive(Clone, Copy)]
struct StringField {
    text: Text,
    kind: Kind,
    start: usize,
    len: usize,
}

impl Job for Pack {
    fn owned_bytes(&self) -> usize {
        self.output.capacity()
    }

    #[inline(always)]
    fn advance(&mut self, call: &mut Call<'_>, work: &mut Work) -> Result<Step> {
        let format = self.layout.format.bytes(call)?;
        while !work.is_due() {
            if let Some(string) = self.string {
                self.continue_string(call, string, work)?;
            } else if let Some(field) = self.layout.next(call, format, self.output.len(), work)? {
                self.write(call, field)?;
            } else {
                return self.output.ret(call, work);
            }
        }
        self.output.check_size(call).map(|()| Step::Pause)
    }
}

impl Pack {
    #[inline(always)]
    fn write(&mut self, call: &mut Call<'_>, Field { kind, size, padding }: Field) -> Result<()> {
        self.output.fill(0, padding);
        self.argument += usize::from(kind != Kind::Padding);
        let (index, bits) = (self.argument, 8 * size.min(8) as u32);
        match kind {
            Kind::Padding => self.output.fill(0, size),
            Kind::Signed => match call.check_integer(index)? {
                value if matches!(value >> (bits - 1), -1 | 0) => self.write_integer(value.into(), size),
                _ => return Err(call.argument_error(index, "integer overflow")),
            },
            Kind::Unsigned => match call.check_integer(index)? as u64 {
                value if value.unbounded_shr(bits) == 0 => self.write_integer(value.into(), size),
                _ => return Err(call.argument_error(index, "unsigned overflow")),
            },
            Kind::Float => {
                let value = call.check_float(index)?;
                self.write_integer(
                    if size == 4 { (value as f32).to_bits().into() } else { value.to_bits().into() },
                    size,
                );
            }
            Kind::Fixed | Kind::Counted | Kind::Terminated => self.begin_string(call, kind, size)?,
        }
        Ok(())
    }

    #[inline(always)]
    fn write_integer(&mut self, value: i128, size: usize) {
        if self.layout.is_little {
            self.output.append(&value.to_le_bytes()[..size]);
        } else {
            self.output.append(&value.to_be_bytes()[MAX_INTEGER_SIZE - size..]);
        }
    }

    fn begin_string(&mut self, call: &mut Call<'_>, kind: Kind, size: usize) -> Result<()> {
        let text = Text::check(call, self.argument)?;
        let len = match kind {
            Kind::Fixed if text.len <= size => size,
            Kind::Fixed => return Err(call.argument_error(text.index, "string longer than given size")),
            Kind::Counted if text.len.unbounded_shr(8 * size as u32) == 0 => {
                self.write_integer(text.len as i128, size);
                text.len
            }
            Kind::Counted => return Err(call.argument_error(text.index, "string length does not fit in given size")),
            _ => text.len + 1,
        };
        if !call.may_allocate(self.output.len() + len) {
            return Err(call.memory_error());
        }
        self.string = Some(StringField { text, kind, start: self.output.len(), len });
        Ok(())
    }

    fn continue_string(&mut self, call: &mut Call<'_>, string: StringField, work: &mut Work) -> Result<()> {
        let done = self.output.len() - string.start;
        let count = (string.len - done).min(PORTION);
        let piece = at_most(string.text.bytes(call)?.get(done..).unwrap_or_default(), count);
        if string.kind == Kind::Terminated && memchr::memchr(0, piece).is_some() {
            return Err(call.argument_error(string.text.index, "string contains zeros"));
        }
        self.output.append(piece);
        self.output.fill(0, count - piece.len());
        work.add(count);
        self.string.take_if(|_| done + count == string.len);
        Ok(())
    }
}
