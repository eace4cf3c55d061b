//! A compiled function: immutable, and shared by every isolate that runs it.

use crate::bytecode::Instruction;
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub code: Vec<Instruction>,
    pub constants: Vec<Constant>,
    pub templates: Vec<Template>,
    pub children: Vec<Arc<Function>>,
    pub upvalues: Vec<Upvalue>,
    pub parameters: u8,
    pub is_vararg: bool,
    /// The number of registers, which covers every call's callee, link and fixed arguments and results.
    pub frame_size: u8,
    /// The chunk's name as given to `load`. `None` once stripped.
    pub source: Option<Arc<[u8]>>,
    /// 0 for a main chunk.
    pub first_line: u32,
    pub last_line: u32,
    /// One per instruction. Empty once stripped.
    pub lines: Vec<u32>,
    /// In order of declaration.
    pub locals: Vec<Local>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    Nil,
    Boolean(bool),
    Integer(i64),
    Float(f64),
    String(Arc<[u8]>),
}

/// What a table constructor is known to hold.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Template {
    /// The distinct short-string constants that name the fields which `NewTable` fills.
    pub fields: Vec<u32>,
    /// Named fields in the whole constructor.
    pub total_fields: u32,
    /// Positional items in the whole constructor. A last one that gives many values counts as one, unless it is alone.
    pub total_items: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Upvalue {
    pub from: Capture,
    /// `None` once stripped.
    pub name: Option<Arc<[u8]>>,
}

/// Where the enclosing function keeps a captured variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capture {
    Register(u8),
    Upvalue(u8),
}

/// A named variable, in scope while `start <= pc < end`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Local {
    /// Empty once stripped.
    pub name: Arc<[u8]>,
    pub register: u8,
    pub start: u32,
    pub end: u32,
}
