//! Lua 5.4 source to register bytecode. Knows no heap.
#![forbid(unsafe_code)]

pub mod bytecode;
mod function;

pub use function::{Capture, Constant, Function, Local, Template, Upvalue};
