//! Writes the format that the parent module describes.

use super::{FIRST_KNOWN_STRING, HEADER, NEW_STRING, NO_STRING, tag};
use crate::{Capture, Constant, Function};
use hashbrown::HashMap;

/// A function and all inside it, as bytes that `undump` reads. `strip` leaves out lines and names.
pub fn dump(function: &Function, strip: bool) -> Vec<u8> {
    let mut writer = Writer { bytes: HEADER.map(|(part, _)| part).concat(), strings: HashMap::new(), strip };
    writer.debug_string(function.source.as_deref());
    writer.function(function);
    writer.bytes
}

struct Writer {
    bytes: Vec<u8>,
    /// By address, since a chunk shares its equal strings, and hashing a long one at each use would be quadratic.
    strings: HashMap<*const u8, u64>,
    strip: bool,
}

impl Writer {
    fn number(&mut self, number: impl Into<u64>) {
        let mut rest = number.into();
        while rest >= 0x80 {
            self.bytes.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        self.bytes.push(rest as u8);
    }

    /// The sign goes in the lowest bit, so that small numbers of either sign are short.
    fn signed(&mut self, number: i64) {
        self.number((number << 1 ^ number >> 63) as u64);
    }

    fn string(&mut self, text: &[u8]) {
        if let Some(&index) = self.strings.get(&text.as_ptr()) {
            return self.number(FIRST_KNOWN_STRING + index);
        }
        self.strings.insert(text.as_ptr(), self.strings.len() as u64);
        self.number(NEW_STRING);
        self.number(text.len() as u64);
        self.bytes.extend_from_slice(text);
    }

    fn debug_string(&mut self, text: Option<&[u8]>) {
        match text {
            Some(text) if !self.strip => self.string(text),
            _ => self.number(NO_STRING),
        }
    }

    fn list<T>(&mut self, items: &[T], mut write: impl FnMut(&mut Self, &T)) {
        self.number(items.len() as u64);
        items.iter().for_each(|item| write(self, item));
    }

    fn function(&mut self, function: &Function) {
        self.bytes.extend([function.parameters, function.is_vararg.into(), function.frame_size]);
        self.number(function.first_line);
        self.number(function.last_line);
        self.list(&function.code, |writer, instruction| {
            writer.bytes.extend([instruction.op as u8, instruction.a, instruction.b, instruction.c]);
            writer.signed(instruction.jump.into());
            writer.number(instruction.k);
        });
        self.list(&function.constants, Self::constant);
        self.list(&function.templates, |writer, template| {
            writer.list(&template.fields, |writer, &field| writer.number(field));
            writer.number(template.total_fields);
            writer.number(template.total_items);
        });
        self.list(&function.upvalues, |writer, upvalue| {
            writer.bytes.extend(match upvalue.from {
                Capture::Upvalue(upvalue) => [0, upvalue],
                Capture::Register(register) => [1, register],
            });
            writer.debug_string(upvalue.name.as_deref());
        });
        self.list(&function.children, |writer, child| writer.function(child));
        self.list(if self.strip { &[] } else { &function.lines[..] }, |writer, &line| writer.number(line));
        // Their scopes stay, since a local keeps its value alive.
        self.list(&function.locals, |writer, local| {
            writer.string(if writer.strip { b"" } else { &local.name });
            writer.bytes.push(local.register);
            writer.number(local.start);
            writer.number(local.end);
        });
    }

    fn constant(&mut self, constant: &Constant) {
        match constant {
            Constant::Nil => self.bytes.push(tag::NIL),
            Constant::Boolean(false) => self.bytes.push(tag::FALSE),
            Constant::Boolean(true) => self.bytes.push(tag::TRUE),
            Constant::Integer(integer) => {
                self.bytes.push(tag::INTEGER);
                self.signed(*integer);
            }
            Constant::Float(float) => {
                self.bytes.push(tag::FLOAT);
                self.number(float.to_bits());
            }
            Constant::String(text) => {
                self.bytes.push(tag::STRING);
                self.string(text);
            }
        }
    }
}
