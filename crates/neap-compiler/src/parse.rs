//! The grammar, by recursive descent.
//!
//! A rule that can contain itself returns a boxed future. Those are the rules for real nesting (blocks, brackets,
//! arguments and constructors); operators wait on a stack and allocate nothing.

mod assignment;
mod constructor;
mod control;
mod expression;
mod statement;

pub use expression::WaitingOperator;

use crate::Function;
use crate::compiler::Compiler;
use crate::error::{CompileError, Result};
use crate::symbols::Symbol;
use crate::token::Token;
use std::pin::Pin;
use std::sync::Arc;

type Nested<'c, T> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'c>>;

impl Compiler<'_> {
    pub async fn chunk(&mut self) -> Result<Arc<Function>> {
        self.open_main_function()?;
        self.function.output.is_vararg = true;
        self.advance()?;
        self.statements().await?;
        if self.token() != Token::EndOfInput {
            return Err(self.missing(Token::EndOfInput));
        }
        self.close_function()
    }

    fn token(&self) -> Token {
        self.lexer.current.token
    }

    fn line(&self) -> u32 {
        self.lexer.current.line
    }

    fn advance(&mut self) -> Result<()> {
        self.lexer.advance()
    }

    fn accept(&mut self, token: Token) -> Result<bool> {
        let found = self.token() == token;
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    fn expect(&mut self, token: Token) -> Result<()> {
        if self.token() == token { self.advance() } else { Err(self.missing(token)) }
    }

    /// Expects the token that ends what `opening` began on `line`.
    fn expect_closing(&mut self, closing: Token, opening: Token, line: u32) -> Result<()> {
        if self.token() == closing || line == self.line() {
            return self.expect(closing);
        }
        let (closing, opening) = (closing.describe(), opening.describe());
        Err(self.lexer.error_near(&format!("{closing} expected (to close {opening} at line {line})")))
    }

    fn name(&mut self) -> Result<Symbol> {
        let name = self.lexer.current.symbol;
        self.expect(Token::Name)?;
        Ok(name)
    }

    #[cold]
    fn missing(&self, token: Token) -> CompileError {
        self.lexer.error_near(&format!("{} expected", token.describe()))
    }
}
