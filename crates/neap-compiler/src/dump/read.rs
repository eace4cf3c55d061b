//! Reads the format that the parent module describes, trusting none of it.

use super::{FIRST_KNOWN_STRING, HEADER, NEW_STRING, NO_STRING, tag};
use crate::bytecode::{Instruction, Op};
use crate::compiler::MAX_NESTING;
use crate::error::until_nul;
use crate::{Capture, CompileError, Constant, Function, Local, Template, Upvalue, verify};
use std::sync::Arc;

const TRUNCATED: &str = "truncated chunk";
const CORRUPTED: &str = "corrupted chunk";
/// The most items that a list makes room for before it has read them.
const TRUSTED_LENGTH: usize = 1024;

type Read<T> = Result<T, &'static str>;

/// Reads and verifies what `dump` wrote. `chunk_name` is only for messages. Bytes after the function are ignored.
pub fn undump(bytes: &[u8], chunk_name: &[u8]) -> Result<Arc<Function>, CompileError> {
    let mut reader = Reader { rest: bytes, strings: Vec::new(), source: None };
    let function = reader.chunk().map_err(|problem| bad_format(chunk_name, problem))?;
    verify(&function).map_err(|error| bad_format(chunk_name, &format!("{CORRUPTED}: {error}")))?;
    Ok(function)
}

fn bad_format(chunk_name: &[u8], problem: &str) -> CompileError {
    let name = match until_nul(chunk_name) {
        [b'@' | b'=', name @ ..] => name,
        [0x1b, ..] => b"binary string",
        name => name,
    };
    CompileError { message: [name, format!(": bad binary format ({problem})").as_bytes()].concat() }
}

struct Reader<'b> {
    rest: &'b [u8],
    strings: Vec<Arc<[u8]>>,
    source: Option<Arc<[u8]>>,
}

impl<'b> Reader<'b> {
    fn chunk(&mut self) -> Read<Arc<Function>> {
        for (expected, problem) in HEADER {
            if self.take(expected.len())? != expected {
                return Err(problem);
            }
        }
        self.source = self.optional_string()?;
        self.function(0)
    }

    fn take(&mut self, length: usize) -> Read<&'b [u8]> {
        self.rest.split_off(..length).ok_or(TRUNCATED)
    }

    fn byte(&mut self) -> Read<u8> {
        self.rest.split_off_first().copied().ok_or(TRUNCATED)
    }

    fn flag(&mut self) -> Read<bool> {
        match self.byte()? {
            flag @ (0 | 1) => Ok(flag == 1),
            _ => Err(CORRUPTED),
        }
    }

    fn number<T: TryFrom<u64>>(&mut self) -> Read<T> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return T::try_from(number).map_err(|_| CORRUPTED);
            }
        }
        Err(CORRUPTED)
    }

    fn signed(&mut self) -> Read<i64> {
        let number: u64 = self.number()?;
        Ok((number >> 1) as i64 ^ -((number & 1) as i64))
    }

    fn optional_string(&mut self) -> Read<Option<Arc<[u8]>>> {
        let index = match self.number()? {
            NO_STRING => return Ok(None),
            NEW_STRING => {
                let length = self.number()?;
                let text = self.take(length)?;
                self.strings.push(text.into());
                self.strings.len() - 1
            }
            known => usize::try_from(known - FIRST_KNOWN_STRING).map_err(|_| CORRUPTED)?,
        };
        self.strings.get(index).cloned().map(Some).ok_or(CORRUPTED)
    }

    fn string(&mut self) -> Read<Arc<[u8]>> {
        self.optional_string()?.ok_or(CORRUPTED)
    }

    fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Read<T>) -> Read<Vec<T>> {
        let length: usize = self.number()?;
        let mut items = Vec::with_capacity(length.min(TRUSTED_LENGTH));
        for _ in 0..length {
            items.push(read(self)?);
        }
        Ok(items)
    }

    fn function(&mut self, depth: usize) -> Read<Arc<Function>> {
        if depth > MAX_NESTING {
            return Err("functions nested too deeply");
        }
        Ok(Arc::new(Function {
            source: self.source.clone(),
            parameters: self.byte()?,
            is_vararg: self.flag()?,
            frame_size: self.byte()?,
            first_line: self.number()?,
            last_line: self.number()?,
            code: self.list(Self::instruction)?,
            constants: self.list(Self::constant)?,
            templates: self.list(Self::template)?,
            upvalues: self.list(Self::upvalue)?,
            children: self.list(|reader| reader.function(depth + 1))?,
            lines: self.list(Self::number)?,
            locals: self.list(Self::local)?,
        }))
    }

    fn instruction(&mut self) -> Read<Instruction> {
        Ok(Instruction {
            op: *Op::ALL.get(usize::from(self.byte()?)).ok_or(CORRUPTED)?,
            a: self.byte()?,
            b: self.byte()?,
            c: self.byte()?,
            jump: self.signed()?.try_into().map_err(|_| CORRUPTED)?,
            k: self.number()?,
        })
    }

    fn constant(&mut self) -> Read<Constant> {
        Ok(match self.byte()? {
            tag::NIL => Constant::Nil,
            tag::FALSE => Constant::Boolean(false),
            tag::TRUE => Constant::Boolean(true),
            tag::INTEGER => Constant::Integer(self.signed()?),
            tag::FLOAT => Constant::Float(f64::from_bits(self.number()?)),
            tag::STRING => Constant::String(self.string()?),
            _ => return Err(CORRUPTED),
        })
    }

    fn template(&mut self) -> Read<Template> {
        Ok(Template { fields: self.list(Self::number)?, total_fields: self.number()?, total_items: self.number()? })
    }

    fn upvalue(&mut self) -> Read<Upvalue> {
        let from = if self.flag()? { Capture::Register(self.byte()?) } else { Capture::Upvalue(self.byte()?) };
        Ok(Upvalue { from, name: self.optional_string()? })
    }

    fn local(&mut self) -> Read<Local> {
        Ok(Local { name: self.string()?, register: self.byte()?, start: self.number()?, end: self.number()? })
    }
}
