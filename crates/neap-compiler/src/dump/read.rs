//! Reads the format that the parent module describes, trusting none of it.

use super::{FIRST_KNOWN_STRING, HEADER, NEW_STRING, NO_STRING, tag};
use crate::bytecode::{Instruction, MAX_TEMPLATE_VALUES, Op};
use crate::compiler::MAX_NESTING;
use crate::error::until_nul;
use crate::pace::{Pace, finish};
use crate::verify::verify_in_steps;
use crate::{Capture, CompileError, Constant, Function, Local, Template, Upvalue};
use std::pin::Pin;
use std::sync::Arc;

const TRUNCATED: &str = "truncated chunk";
const CORRUPTED: &str = "corrupted chunk";
/// The most items that a list makes room for before it has read them.
const TRUSTED_LENGTH: usize = 8192;
/// What making a function costs, besides its items.
const FUNCTION_ITEMS: usize = 32;

type Read<T> = Result<T, &'static str>;
type Nested<'r> = Pin<Box<dyn Future<Output = Read<Arc<Function>>> + Send + 'r>>;

/// Reads and verifies what `dump` wrote. `chunk_name` is only for messages. Bytes after the function are ignored.
pub fn undump(bytes: &[u8], chunk_name: &[u8]) -> Result<Arc<Function>, CompileError> {
    finish(undump_in_steps(bytes, chunk_name))
}

pub async fn undump_in_steps(bytes: &[u8], chunk_name: &[u8]) -> Result<Arc<Function>, CompileError> {
    let (mut reader, mut pace) = (Reader { rest: bytes, strings: Vec::new(), source: None }, Pace::default());
    let function = reader.chunk(&mut pace).await.map_err(|problem| bad_format(chunk_name, problem))?;
    let verdict = verify_in_steps(&function, &mut pace).await;
    verdict.map_err(|error| bad_format(chunk_name, &format!("{CORRUPTED}: {error}")))?;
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
    async fn chunk(&mut self, pace: &mut Pace) -> Read<Arc<Function>> {
        for (expected, problem) in HEADER {
            if self.take(expected.len())? != expected {
                return Err(problem);
            }
        }
        self.source = self.optional_string()?;
        self.function(pace, 0).await
    }

    fn take(&mut self, length: usize) -> Read<&'b [u8]> {
        self.rest.split_off(..length).ok_or(TRUNCATED)
    }

    #[inline(always)]
    fn byte(&mut self) -> Read<u8> {
        self.rest.split_off_first().copied().ok_or(TRUNCATED)
    }

    fn flag(&mut self) -> Read<bool> {
        match self.byte()? {
            flag @ (0 | 1) => Ok(flag == 1),
            _ => Err(CORRUPTED),
        }
    }

    #[inline(always)]
    fn number<T: TryFrom<u64>>(&mut self) -> Read<T> {
        if let [small @ ..0x80, rest @ ..] = self.rest {
            self.rest = rest;
            return T::try_from((*small).into()).map_err(|_| CORRUPTED);
        }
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

    #[inline(always)]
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

    /// Makes room for no more items than there are bytes left.
    fn list_start<T>(&mut self) -> Read<(usize, Vec<T>)> {
        let length: usize = self.number()?;
        Ok((length, Vec::with_capacity(length.min(self.rest.len()).min(TRUSTED_LENGTH))))
    }

    #[inline]
    async fn list<T>(&mut self, pace: &mut Pace, read: impl Fn(&mut Self) -> Read<T>) -> Read<Vec<T>> {
        let (length, mut items) = self.list_start()?;
        pace.in_pieces(length, |mut piece| piece.try_for_each(|_| read(self).map(|item| items.push(item)))).await?;
        Ok(items)
    }

    fn function<'r>(&'r mut self, pace: &'r mut Pace, depth: usize) -> Nested<'r> {
        Box::pin(async move {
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
                code: self.list(pace, Self::instruction).await?,
                constants: self.list(pace, Self::constant).await?,
                templates: self.list(pace, Self::template).await?,
                upvalues: self.list(pace, Self::upvalue).await?,
                children: self.children(pace, depth).await?,
                lines: self.list(pace, Self::number).await?,
                locals: self.list(pace, Self::local).await?,
            }))
        })
    }

    async fn children(&mut self, pace: &mut Pace, depth: usize) -> Read<Vec<Arc<Function>>> {
        let (length, mut children) = self.list_start()?;
        for _ in 0..length {
            children.push(self.function(pace, depth + 1).await?);
            pace.spend(FUNCTION_ITEMS).await;
        }
        Ok(children)
    }

    #[inline(always)]
    fn instruction(&mut self) -> Read<Instruction> {
        let (&[op, a, b, c], rest) = self.rest.split_first_chunk().ok_or(TRUNCATED)?;
        self.rest = rest;
        Ok(Instruction {
            op: *Op::ALL.get(usize::from(op)).ok_or(CORRUPTED)?,
            a,
            b,
            c,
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
        let length = Some(self.number()?).filter(|&length: &usize| length <= MAX_TEMPLATE_VALUES).ok_or(CORRUPTED)?;
        let fields = (0..length).map(|_| self.number()).collect::<Read<_>>()?;
        Ok(Template { fields, total_fields: self.number()?, total_items: self.number()? })
    }

    fn upvalue(&mut self) -> Read<Upvalue> {
        let from = if self.flag()? { Capture::Register(self.byte()?) } else { Capture::Upvalue(self.byte()?) };
        Ok(Upvalue { from, name: self.optional_string()? })
    }

    fn local(&mut self) -> Read<Local> {
        Ok(Local { name: self.string()?, register: self.byte()?, start: self.number()?, end: self.number()? })
    }
}
