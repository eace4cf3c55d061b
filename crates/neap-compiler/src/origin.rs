//! What messages and debuggers need to know of a position in the code: its line, its variables, and where the value
//! in a register came from. The last is worked out from the code when asked for, and so costs nothing until then.

use crate::bytecode::{Arith, CALL_ARGS, ITER_VARS, Instruction, Op};
use crate::{Constant, Function, Local};

/// How a message names a value, as in "global 'print'".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// "local", "global", "field", "upvalue", "method", "constant", "for iterator" or "metamethod".
    pub kind: &'static str,
    pub name: Vec<u8>,
}

/// Stock Lua calls a constant index up to this an "integer index", and any other "?".
const LAST_NAMED_INDEX: i64 = 255;

/// What is found by following a register back through copies.
enum Source<'f> {
    Local(&'f [u8]),
    Instruction(usize),
}

/// A name ends at a zero byte, as it does for stock Lua and for C.
fn origin(kind: &'static str, name: &[u8]) -> Option<Origin> {
    Some(Origin { kind, name: name.split(|&byte| byte == 0).next()?.to_vec() })
}

impl Function {
    /// The chunk's name, as `debug.getinfo` gives it.
    pub fn chunk_name(&self) -> &[u8] {
        self.source.as_deref().unwrap_or(b"=?")
    }

    /// The chunk's name, as messages show it.
    pub fn short_source(&self) -> Vec<u8> {
        crate::short_source(self.chunk_name())
    }

    /// `None` once stripped.
    pub fn line_at(&self, pc: usize) -> Option<u32> {
        self.lines.get(pc).copied()
    }

    /// The variables in scope at `pc`, in order of declaration.
    pub fn locals_at(&self, pc: usize) -> impl Iterator<Item = &Local> {
        self.locals
            .iter()
            .filter(move |local| !local.name.is_empty() && (local.start as usize..local.end as usize).contains(&pc))
    }

    /// The variable or temporary that a debugger finds at `position`, and its register, if that is below `limit`.
    /// Cursors and the registers kept for links are not counted, since stock Lua has none.
    pub fn variable_at(&self, pc: usize, position: usize, limit: usize) -> Option<(Option<&Local>, usize)> {
        let (mut named, mut first) = (0, 0);
        for local in self.locals_at(pc) {
            let register = usize::from(local.register);
            if named == position {
                return (register < limit).then_some((Some(local), register));
            }
            (named, first) = (named + 1, register + 1);
        }
        let links = self.pending_links(pc, first, limit);
        let register = links.iter().rev().try_fold(first.checked_add(position - named)?, |register, &link| {
            register.checked_add(usize::from(link <= register))
        })?;
        (register < limit).then_some((None, register))
    }

    /// The registers in `first..limit` that are kept for calls whose arguments are being worked out at `pc`,
    /// highest first.
    pub fn pending_links(&self, pc: usize, first: usize, mut limit: usize) -> Vec<usize> {
        let mut links = Vec::new();
        for (pc, Instruction { op, a, .. }) in self.code.iter().copied().enumerate().skip(pc) {
            if limit <= first + 1 || op == Op::Return {
                break;
            }
            if matches!(op, Op::Call | Op::TailCall) {
                links.extend(Some(usize::from(a) + 1).filter(|&link| link < limit));
                limit = limit.min(a.into());
            }
            self.writes(pc, |register| limit = limit.min(register.into()));
        }
        links
    }

    /// Names the value that `register` holds just before instruction `pc` runs.
    pub fn describe_register(&self, pc: usize, register: u8) -> Option<Origin> {
        let pc = match self.source_of(pc, register)? {
            Source::Local(name) => return origin("local", name),
            Source::Instruction(pc) => pc,
        };
        let Instruction { op, a, b, c, k, .. } = self.code[pc];
        let kind = |is_global| if is_global { "global" } else { "field" };
        match op {
            Op::GetUpvalue => origin("upvalue", self.upvalue_name(b)),
            Op::LoadConstant => origin("constant", self.string(k)?),
            Op::GetGlobal => origin(kind(self.upvalue_name(b) == b"_ENV"), self.string(k)?),
            Op::GetField => origin(kind(self.holds_environment(pc, b)), self.string(k)?),
            Op::GetItem if i64::from(k) <= LAST_NAMED_INDEX => origin("field", b"integer index"),
            Op::GetItem => origin(kind(self.holds_environment(pc, b)), b"?"),
            Op::GetMethod => origin("method", self.string(k)?),
            Op::GetIndex => match self.constant_in(pc, c) {
                Some(Constant::String(name)) if c == a && a.checked_add(CALL_ARGS) == Some(b) => origin("method", name),
                Some(Constant::String(name)) => origin(kind(self.holds_environment(pc, b)), name),
                Some(Constant::Integer(0)) => origin("field", b"integer index"),
                _ => origin(kind(self.holds_environment(pc, b)), b"?"),
            },
            _ => None,
        }
    }

    /// Names the function that instruction `pc` calls.
    pub fn describe_callee(&self, pc: usize) -> Option<Origin> {
        let Instruction { op, a, .. } = *self.code.get(pc)?;
        let event = match op {
            Op::Call | Op::TailCall => return self.describe_register(pc, a),
            Op::IterCall => return origin("for iterator", b"for iterator"),
            Op::GetGlobal | Op::GetField | Op::GetItem | Op::GetIndex | Op::GetMethod => "index",
            Op::SetGlobal | Op::SetField | Op::SetItem | Op::SetIndex => "newindex",
            Op::Negate => "unm",
            Op::BitNot => "bnot",
            Op::Length => "len",
            Op::Concat => "concat",
            Op::JumpEq => "eq",
            Op::JumpLt | Op::JumpLtK | Op::JumpGtK => "lt",
            Op::JumpLe | Op::JumpLeK | Op::JumpGeK => "le",
            Op::Close | Op::Return => "close",
            _ => match op.arithmetic()?.0 {
                Arith::Add => "add",
                Arith::Sub => "sub",
                Arith::Mul => "mul",
                Arith::Mod => "mod",
                Arith::Pow => "pow",
                Arith::Div => "div",
                Arith::FloorDiv => "idiv",
                Arith::And => "band",
                Arith::Or => "bor",
                Arith::Xor => "bxor",
                Arith::Shl => "shl",
                Arith::Shr => "shr",
            },
        };
        origin("metamethod", event.as_bytes())
    }

    fn string(&self, constant: u32) -> Option<&[u8]> {
        match &self.constants[constant as usize] {
            Constant::String(text) => Some(text),
            _ => None,
        }
    }

    /// "?" once stripped.
    pub fn upvalue_name(&self, upvalue: u8) -> &[u8] {
        self.upvalues[usize::from(upvalue)].name.as_deref().unwrap_or(b"?")
    }

    fn holds_environment(&self, pc: usize, register: u8) -> bool {
        match self.source_of(pc, register) {
            Some(Source::Local(name)) => name == b"_ENV",
            Some(Source::Instruction(pc)) => {
                self.code[pc].op == Op::GetUpvalue && self.upvalue_name(self.code[pc].b) == b"_ENV"
            }
            None => false,
        }
    }

    fn constant_in(&self, pc: usize, register: u8) -> Option<&Constant> {
        let Source::Instruction(pc) = self.source_of(pc, register)? else { return None };
        (self.code[pc].op == Op::LoadConstant).then(|| &self.constants[self.code[pc].k as usize])
    }

    fn source_of(&self, mut pc: usize, mut register: u8) -> Option<Source<'_>> {
        loop {
            if let Some(local) = self.locals_at(pc).find(|local| local.register == register) {
                return Some(Source::Local(&local.name));
            }
            pc = self.sole_writer(pc, register)?;
            match self.code[pc] {
                // A copy downwards is an assignment to a variable whose name was stripped.
                Instruction { op: Op::Move, a, b, .. } if b < a => register = b,
                Instruction { a, .. } => return (a == register).then_some(Source::Instruction(pc)),
            }
        }
    }

    /// The last instruction before `end` to change `register`, unless a jump can pass it by.
    fn sole_writer(&self, end: usize, register: u8) -> Option<usize> {
        let code = self.code.get(..end)?;
        let writer = (0..end).rev().find(|&pc| match code[pc].op {
            Op::Call | Op::TailCall => register >= code[pc].a,
            Op::IterCall => register >= code[pc].a + ITER_VARS,
            _ => {
                let mut is_written = false;
                self.writes(pc, |written| is_written |= written == register);
                is_written
            }
        })?;
        let passes_by = |pc: usize| code[pc].target(pc).is_some_and(|target| writer < target && target <= end);
        (!(0..writer).any(passes_by)).then_some(writer)
    }
}
