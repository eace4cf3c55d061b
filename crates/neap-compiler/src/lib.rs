//! Lua 5.4 source to register bytecode. Knows no heap.
//!
//! There is one pass and no syntax tree: `parse` pulls tokens from `lexer` and drives `generate`. Both are methods of
//! `compiler::Compiler`. The parser is made of `async fn`s, so that a [`Compilation`] can stop part-way.
#![forbid(unsafe_code)]

pub mod bytecode;
mod compilation;
mod compiler;
mod dump;
mod error;
mod function;
mod generate;
mod lexer;
mod listing;
pub mod number;
mod operands;
mod origin;
mod pace;
mod parse;
mod symbols;
mod token;
mod verify;

pub use compilation::{Compilation, compile};
pub use dump::{dump, undump};
pub use error::{CompileError, short_source};
pub use function::{Capture, Constant, Function, Local, Template, Upvalue};
pub use lexer::encode_utf8;
pub use origin::Origin;
pub use pace::{Pace, end_step, finish, resume};
pub use verify::{VerifyError, verify};
