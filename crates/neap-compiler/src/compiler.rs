//! The state that parsing and code generation share, and the limits on it.

use crate::bytecode::MAX_INSTRUCTIONS;
use crate::error::{CompileError, Result};
use crate::generate::{Attribute, Builder, Goto, Label, Variable};
use crate::lexer::Lexer;
use crate::pace::end_step;
use crate::parse::WaitingOperator;
use crate::symbols::Symbol;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// How deep statements and expressions may nest, as in stock Lua. This also bounds the native stack.
pub const MAX_NESTING: usize = 200;

pub struct Compiler<'s> {
    pub lexer: Lexer<'s>,
    pub chunk_name: Arc<[u8]>,
    /// The innermost open function.
    pub function: Builder,
    /// The functions around it, by depth. The one at depth 0 is an empty stand-in that declares `_ENV`.
    pub enclosing: Vec<Builder>,
    // These are stacks, shared by all open functions.
    pub variables: Vec<Variable>,
    /// Variables that have been named but are not yet in scope.
    pub declared: Vec<(Symbol, Attribute)>,
    pub labels: Vec<Label>,
    pub gotos: Vec<Goto>,
    pub operators: Vec<WaitingOperator>,
    pub environment_name: Symbol,
    /// `break` is a `goto` to a label of that name.
    pub break_name: Symbol,
    pub nesting: usize,
    step_bytes: &'s AtomicUsize,
    step_end: usize,
}

impl<'s> Compiler<'s> {
    pub fn new(source: &'s [u8], chunk_name: &'s [u8], step_bytes: &'s AtomicUsize) -> Self {
        let mut lexer = Lexer::new(source, chunk_name);
        Self {
            environment_name: lexer.symbols.intern(b"_ENV"),
            break_name: lexer.symbols.intern(b"break"),
            lexer,
            chunk_name: chunk_name.into(),
            function: Builder::default(),
            enclosing: Vec::new(),
            variables: Vec::new(),
            declared: Vec::new(),
            labels: Vec::new(),
            gotos: Vec::new(),
            operators: Vec::new(),
            nesting: 0,
            step_bytes,
            step_end: step_bytes.load(Ordering::Relaxed),
        }
    }

    /// Ends the step if it has had its share of the source. Every loop of the parser that no limit bounds has one.
    pub async fn checkpoint(&mut self) -> Result<()> {
        if self.lexer.position() > self.step_end {
            end_step().await;
            self.step_end = self.lexer.position().saturating_add(self.step_bytes.load(Ordering::Relaxed));
        }
        self.check_code_size()
    }

    pub fn check_code_size(&self) -> Result<()> {
        if self.function.output.code.len() > MAX_INSTRUCTIONS {
            return Err(self.limit_error(&self.function, "instructions", MAX_INSTRUCTIONS));
        }
        Ok(())
    }

    pub fn nest(&mut self) -> Result<()> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(CompileError { message: b"C stack overflow".to_vec() });
        }
        Ok(())
    }

    #[cold]
    pub fn limit_error(&self, function: &Builder, what: &str, limit: usize) -> CompileError {
        let place = match function.output.first_line {
            0 => "main function".into(),
            line => format!("function at line {line}"),
        };
        self.lexer.error_near(&format!("too many {what} (limit is {limit}) in {place}"))
    }
}
