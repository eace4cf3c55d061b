//! Blocks, and the statements that neither assign nor branch.

use super::Nested;
use crate::bytecode::{MULTI, Op};
use crate::compiler::Compiler;
use crate::error::Result;
use crate::generate::{Attribute, Place};
use crate::token::Token;

impl Compiler<'_> {
    pub(super) fn at_block_end(&self) -> bool {
        matches!(self.token(), Token::End | Token::Else | Token::Elseif | Token::Until | Token::EndOfInput)
    }

    pub(super) fn statements(&mut self) -> Nested<'_, ()> {
        Box::pin(async move {
            loop {
                self.checkpoint().await?;
                if self.at_block_end() {
                    return Ok(());
                }
                let is_last = self.token() == Token::Return;
                self.nest()?;
                self.statement().await?;
                self.nesting -= 1;
                self.function.free = self.function.variable_registers;
                if is_last {
                    return Ok(());
                }
            }
        })
    }

    pub(super) async fn block(&mut self) -> Result<()> {
        self.open_block();
        self.statements().await?;
        self.close_block();
        Ok(())
    }

    async fn statement(&mut self) -> Result<()> {
        let line = self.line();
        match self.token() {
            Token::Semicolon => self.advance(),
            Token::If => self.if_statement(line).await,
            Token::While => self.while_statement(line).await,
            Token::Repeat => self.repeat_statement(line).await,
            Token::For => self.for_statement(line).await,
            Token::Function => self.function_statement(line).await,
            Token::Return => self.return_statement().await,
            Token::DoubleColon => self.label_statements().await,
            Token::Do => {
                self.advance()?;
                self.block().await?;
                self.expect_closing(Token::End, Token::Do, line)
            }
            Token::Local => {
                self.advance()?;
                if self.accept(Token::Function)? { self.local_function().await } else { self.local_statement().await }
            }
            Token::Break => {
                self.advance()?;
                self.goto(self.break_name, line);
                Ok(())
            }
            Token::Goto => {
                self.advance()?;
                let (line, name) = (self.line(), self.name()?);
                self.goto(name, line);
                Ok(())
            }
            _ => self.call_or_assignment().await,
        }
    }

    /// A run of labels and semicolons, taken together to see whether the block ends after them.
    async fn label_statements(&mut self) -> Result<()> {
        let mut labels = Vec::new();
        loop {
            let line = self.line();
            if self.accept(Token::DoubleColon)? {
                labels.push((self.name()?, line));
                self.expect(Token::DoubleColon)?;
            } else if !self.accept(Token::Semicolon)? {
                break;
            }
            self.checkpoint().await?;
        }
        // The condition after `until` still sees the block's variables.
        let ends_block = self.at_block_end() && self.token() != Token::Until;
        // In this order, a clash is reported as stock Lua reports it.
        labels.into_iter().rev().try_for_each(|(name, line)| self.define_label(name, line, ends_block))
    }

    async fn function_statement(&mut self, line: u32) -> Result<()> {
        self.advance()?;
        let name = self.name()?;
        let mut target = self.resolve(name)?;
        let is_variable = !matches!(self.token(), Token::Dot | Token::Colon);
        let mut is_method = false;
        while !is_method && matches!(self.token(), Token::Dot | Token::Colon) {
            is_method = self.token() == Token::Colon;
            target = self.field(target.into())?;
            self.checkpoint().await?;
        }
        let closure = self.function_body(is_method, line).await?;
        if is_variable {
            self.check_assignable(name)?;
        }
        // The closure belongs to the last line and the assignment to the first, so they stay two instructions.
        let closure = self.push(closure)?;
        self.store(target, Place::Register(closure).into())?;
        self.set_line(line);
        Ok(())
    }

    async fn local_function(&mut self) -> Result<()> {
        let name = self.name()?;
        self.declare(name)?;
        let register = self.reserve(1)?;
        self.activate(1);
        let closure = self.function_body(false, self.line()).await?;
        self.store(Place::Register(register), closure)?;
        self.restart_last_local();
        Ok(())
    }

    async fn local_statement(&mut self) -> Result<()> {
        let mut closing = None;
        let last_attribute = loop {
            let position = self.declared_count() as u8;
            let name = self.name()?;
            self.declare(name)?;
            let attribute = self.attribute()?;
            self.set_attribute(attribute);
            if attribute == Attribute::Close && closing.replace(position).is_some() {
                return Err(self.lexer.error("multiple to-be-closed variables in local list"));
            }
            if !self.accept(Token::Comma)? {
                break attribute;
            }
        };
        let (first, wanted) = (self.function.free, self.declared_count());
        if self.accept(Token::Assign)? {
            let (last, given) = self.expression_list().await?;
            if let Some(literal) = last.literal().filter(|_| given == wanted && last_attribute == Attribute::Const) {
                self.activate(wanted - 1);
                self.activate_literal(literal);
            } else {
                self.push_adjusted(last, given, wanted)?;
            }
        } else {
            self.push_nils(wanted)?;
        }
        self.activate(self.declared_count());
        if let Some(position) = closing {
            self.emit(Op::MarkClose, first + position, 0, 0, 0);
        }
        Ok(())
    }

    fn attribute(&mut self) -> Result<Attribute> {
        if !self.accept(Token::Less)? {
            return Ok(Attribute::None);
        }
        let name = self.name()?;
        self.expect(Token::Greater)?;
        match &*self.lexer.symbols.name(name) {
            "const" => Ok(Attribute::Const),
            "close" => Ok(Attribute::Close),
            other => Err(self.lexer.error(&format!("unknown attribute '{other}'"))),
        }
    }

    async fn return_statement(&mut self) -> Result<()> {
        self.advance()?;
        let first = self.function.free;
        let (first, count) = if self.at_block_end() || self.token() == Token::Semicolon {
            (0, 0)
        } else {
            let (last, given) = self.expression_list().await?;
            match last.place {
                Place::Call(pc) if given == 1 && self.function.closing_variables == 0 => {
                    let call = self.instruction(pc);
                    (call.op, call.c) = (Op::TailCall, 0);
                    (first, MULTI)
                }
                _ if given == 1 && !last.is_multiple() => (self.hold(last)?, 1),
                _ => (first, self.push_last(last, first)?),
            }
        };
        self.emit_return(first, count);
        self.accept(Token::Semicolon).map(drop)
    }
}
