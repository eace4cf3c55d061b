//! Expressions.

use super::Nested;
use crate::bytecode::{Arith, CALL_ARGS, Op};
use crate::compiler::Compiler;
use crate::error::Result;
use crate::generate::{Binary, Literal, Place, Unary, Value};
use crate::symbols::Symbol;
use crate::token::Token;

/// An operator whose right operand is being parsed.
pub struct WaitingOperator {
    operation: Operation,
    /// Operators that pull harder than this belong to the operand.
    right_pull: u8,
    line: u32,
}

enum Operation {
    Unary(Unary),
    Binary(Binary, Value),
}

/// What a suffixed expression ends in, which decides whether it can be assigned to.
#[derive(Clone, Copy)]
pub enum Form {
    Name(Symbol),
    Indexed,
    Other,
}

const UNARY_PULL: u8 = 21;

fn unary_operator(token: Token) -> Option<Unary> {
    Some(match token {
        Token::Minus => Unary::Negate,
        Token::Tilde => Unary::BitNot,
        Token::Not => Unary::Not,
        Token::Hash => Unary::Length,
        _ => return None,
    })
}

/// The operator, and how hard it pulls on the operands to its left and right.
fn binary_operator(token: Token) -> Option<(Binary, u8, u8)> {
    use Binary::Arithmetic;
    Some(match token {
        Token::Or => (Binary::Or, 2, 2),
        Token::And => (Binary::And, 4, 4),
        Token::Equal => (Binary::Equal, 6, 6),
        Token::NotEqual => (Binary::NotEqual, 6, 6),
        Token::Less => (Binary::Less, 6, 6),
        Token::LessEqual => (Binary::LessEqual, 6, 6),
        Token::Greater => (Binary::Greater, 6, 6),
        Token::GreaterEqual => (Binary::GreaterEqual, 6, 6),
        Token::Bar => (Arithmetic(Arith::Or), 8, 8),
        Token::Tilde => (Arithmetic(Arith::Xor), 10, 10),
        Token::Ampersand => (Arithmetic(Arith::And), 12, 12),
        Token::ShiftLeft => (Arithmetic(Arith::Shl), 14, 14),
        Token::ShiftRight => (Arithmetic(Arith::Shr), 14, 14),
        Token::Concat => (Binary::Concat, 16, 15),
        Token::Plus => (Arithmetic(Arith::Add), 18, 18),
        Token::Minus => (Arithmetic(Arith::Sub), 18, 18),
        Token::Star => (Arithmetic(Arith::Mul), 20, 20),
        Token::Slash => (Arithmetic(Arith::Div), 20, 20),
        Token::DoubleSlash => (Arithmetic(Arith::FloorDiv), 20, 20),
        Token::Percent => (Arithmetic(Arith::Mod), 20, 20),
        Token::Caret => (Arithmetic(Arith::Pow), 24, 23),
        _ => return None,
    })
}

impl Compiler<'_> {
    pub(super) async fn expression(&mut self) -> Result<Value> {
        let outer_operators = self.operators.len();
        self.nest()?;
        loop {
            while let Some(operator) = unary_operator(self.token()) {
                let line = self.line();
                self.advance()?;
                self.postpone(Operation::Unary(operator), UNARY_PULL, line)?;
            }
            let mut value = match self.token() {
                Token::Nil | Token::True | Token::False | Token::Number | Token::String => self.literal()?,
                Token::Ellipsis => self.vararg()?,
                Token::OpenBrace => self.constructor().await?,
                Token::Function => {
                    self.advance()?;
                    self.function_body(false, self.line()).await?
                }
                _ => self.suffixed_expression().await?.0,
            };
            let next = binary_operator(self.token());
            let left_pull = next.map_or(0, |(_, left_pull, _)| left_pull);
            while self.operators.len() > outer_operators
                && let Some(waiting) = self.operators.pop_if(|waiting| waiting.right_pull >= left_pull)
            {
                self.nesting -= 1;
                value = match waiting.operation {
                    Operation::Unary(operator) => self.unary(operator, value, waiting.line)?,
                    Operation::Binary(operator, left) => self.binary(operator, left, value, waiting.line)?,
                };
            }
            let Some((operator, _, right_pull)) = next else {
                self.nesting -= 1;
                return Ok(value);
            };
            let line = self.line();
            self.advance()?;
            let left = self.left_operand(operator, value)?;
            self.postpone(Operation::Binary(operator, left), right_pull, line)?;
            self.checkpoint().await?;
        }
    }

    fn postpone(&mut self, operation: Operation, right_pull: u8, line: u32) -> Result<()> {
        self.operators.push(WaitingOperator { operation, right_pull, line });
        self.nest()
    }

    fn nested_expression(&mut self) -> Nested<'_, Value> {
        Box::pin(self.expression())
    }

    /// Pushes all but the last value, and gives that one and the count.
    pub(super) async fn expression_list(&mut self) -> Result<(Value, usize)> {
        let mut count = 1;
        loop {
            let value = self.expression().await?;
            if !self.accept(Token::Comma)? {
                return Ok((value, count));
            }
            self.push(value)?;
            count += 1;
        }
    }

    fn nested_expression_list(&mut self) -> Nested<'_, (Value, usize)> {
        Box::pin(self.expression_list())
    }

    fn literal(&mut self) -> Result<Value> {
        let literal = match self.token() {
            Token::Number => Literal::Number(self.lexer.current.number),
            Token::String => Literal::String(self.lexer.current.symbol),
            Token::Nil => Literal::Nil,
            token => Literal::Boolean(token == Token::True),
        };
        self.advance()?;
        Ok(literal.into())
    }

    fn vararg(&mut self) -> Result<Value> {
        if !self.function.output.is_vararg {
            return Err(self.lexer.error_near("cannot use '...' outside a vararg function"));
        }
        let pc = self.emit(Op::Vararg, 0, 1, 0, 0);
        self.advance()?;
        Ok(Place::Vararg(pc).into())
    }

    /// A name or a parenthesised expression, then any fields, indices and calls.
    pub(super) async fn suffixed_expression(&mut self) -> Result<(Value, Form)> {
        let (mut value, mut form) = match self.token() {
            Token::Name => {
                let name = self.name()?;
                (self.resolve(name)?.into(), Form::Name(name))
            }
            Token::OpenParen => {
                let line = self.line();
                self.advance()?;
                let mut value = self.nested_expression().await?;
                self.expect_closing(Token::CloseParen, Token::OpenParen, line)?;
                self.fetch(&mut value);
                (value, Form::Other)
            }
            _ => return Err(self.lexer.error_near("unexpected symbol")),
        };
        loop {
            (value, form) = match self.token() {
                Token::Dot => (self.field(value)?.into(), Form::Indexed),
                Token::OpenBracket => {
                    let table = self.indexable(value)?;
                    let key = self.bracketed_key().await?;
                    (self.index(table, key)?.into(), Form::Indexed)
                }
                Token::Colon | Token::OpenParen | Token::String | Token::OpenBrace => {
                    (self.call(value).await?, Form::Other)
                }
                _ => return Ok((value, form)),
            };
            self.checkpoint().await?;
        }
    }

    /// `.name`, or `:name` in the name of a function.
    pub(super) fn field(&mut self, table: Value) -> Result<Place> {
        let table = self.indexable(table)?;
        self.advance()?;
        let name = self.name()?;
        self.index(table, Literal::String(name).into())
    }

    pub(super) async fn bracketed_key(&mut self) -> Result<Value> {
        self.advance()?;
        let mut key = self.nested_expression().await?;
        self.fetch(&mut key);
        self.expect(Token::CloseBracket)?;
        Ok(key)
    }

    async fn call(&mut self, callee: Value) -> Result<Value> {
        let base = if self.accept(Token::Colon)? {
            let name = self.name()?;
            self.push_method(callee, name)?
        } else {
            self.push_callee(callee)?
        };
        let line = self.line();
        let last = match self.token() {
            Token::String => Some(self.literal()?),
            Token::OpenBrace => Some(self.constructor().await?),
            Token::OpenParen => {
                self.advance()?;
                let last = match self.token() {
                    Token::CloseParen => None,
                    _ => Some(self.nested_expression_list().await?.0),
                };
                self.expect_closing(Token::CloseParen, Token::OpenParen, line)?;
                last
            }
            _ => return Err(self.lexer.error_near("function arguments expected")),
        };
        let arguments = match last {
            Some(last) => self.push_last(last, base + CALL_ARGS)?,
            None => self.function.free - (base + CALL_ARGS),
        };
        let pc = self.emit(Op::Call, base, arguments, 1, 0);
        self.set_line(line);
        self.function.free = base + 1;
        Ok(Place::Call(pc).into())
    }

    /// From the parameters to `end`.
    pub(super) async fn function_body(&mut self, is_method: bool, line: u32) -> Result<Value> {
        self.open_function(line);
        self.parameters(is_method)?;
        self.statements().await?;
        self.function.output.last_line = self.line();
        self.expect_closing(Token::End, Token::Function, line)?;
        let child = self.close_function()?;
        let index = self.function.output.children.len() as u32;
        self.function.output.children.push(child);
        Ok(Place::Unplaced(self.emit(Op::Closure, 0, 0, 0, index)).into())
    }

    fn parameters(&mut self, is_method: bool) -> Result<()> {
        self.expect(Token::OpenParen)?;
        if is_method {
            let name = self.lexer.symbols.intern(b"self");
            self.declare(name)?;
        }
        let mut has_more = self.token() != Token::CloseParen;
        while has_more {
            if self.accept(Token::Ellipsis)? {
                self.function.output.is_vararg = true;
                break;
            }
            if self.token() != Token::Name {
                return Err(self.lexer.error_near("<name> or '...' expected"));
            }
            let name = self.name()?;
            self.declare(name)?;
            has_more = self.accept(Token::Comma)?;
        }
        let count = self.declared_count();
        self.reserve(count)?;
        self.activate(count);
        self.function.output.parameters = count as u8;
        self.expect(Token::CloseParen)
    }
}
