//! Conditionals and loops.

use crate::bytecode::{ITER_VARS, Op};
use crate::compiler::Compiler;
use crate::error::Result;
use crate::generate::{Attribute, Jumps, Literal};
use crate::number::Number;
use crate::symbols::Symbol;
use crate::token::Token;
use crate::verify::ITER_FRAME;

/// The hidden variables of each kind of `for`, which debuggers see as "(for state)".
const NUMERIC_STATE: usize = 3;
const GENERIC_STATE: usize = 4;

impl Compiler<'_> {
    pub(super) async fn if_statement(&mut self, line: u32) -> Result<()> {
        let mut exits = Jumps::NONE;
        loop {
            self.advance()?;
            let condition = self.expression().await?;
            self.expect(Token::Then)?;
            let otherwise = if self.token() == Token::Break {
                let jumps = self.jump_when(true, condition)?;
                self.conditional_break(jumps).await?
            } else {
                let otherwise = self.jump_when(false, condition)?;
                self.block().await?;
                if matches!(self.token(), Token::Else | Token::Elseif) {
                    let exit = self.emit_jump(Op::Jump, 0);
                    exits = self.join(exits, exit);
                }
                otherwise
            };
            self.land(otherwise);
            if self.token() != Token::Elseif {
                break;
            }
        }
        if self.accept(Token::Else)? {
            self.block().await?;
        }
        self.expect_closing(Token::End, Token::If, line)?;
        self.land(exits);
        Ok(())
    }

    /// After `then break`, the condition's own jumps leave the loop. Gives the jump over any code after the `break`.
    async fn conditional_break(&mut self, jumps: Jumps) -> Result<Jumps> {
        self.wait_for_label(self.break_name, self.line(), jumps);
        self.advance()?;
        while self.accept(Token::Semicolon)? {
            self.checkpoint().await?;
        }
        self.checkpoint().await?;
        if self.at_block_end() {
            return Ok(Jumps::NONE);
        }
        // No label in this block is visible from outside it, so the rest never runs.
        let skip = self.emit_jump(Op::Jump, 0);
        self.block().await?;
        Ok(skip)
    }

    pub(super) async fn while_statement(&mut self, line: u32) -> Result<()> {
        self.advance()?;
        let head = self.mark_target();
        let condition = self.expression().await?;
        let exits = self.jump_when(false, condition)?;
        self.open_block();
        self.expect(Token::Do)?;
        self.block().await?;
        self.emit_backward(Op::Loop, self.function.variable_registers, head);
        self.expect_closing(Token::End, Token::While, line)?;
        self.close_loop();
        self.land(exits);
        Ok(())
    }

    pub(super) async fn repeat_statement(&mut self, line: u32) -> Result<()> {
        let (head, registers) = (self.mark_target(), self.function.variable_registers);
        self.open_block();
        self.open_block();
        self.advance()?;
        self.statements().await?;
        self.expect_closing(Token::Until, Token::Repeat, line)?;
        let condition = self.expression().await?;
        if !condition.literal().is_some_and(Literal::is_true) {
            let exits = self.jump_when(true, condition)?;
            self.emit_block_close();
            self.emit_backward(Op::Loop, registers, head);
            self.land(exits);
        }
        self.close_block();
        self.close_loop();
        Ok(())
    }

    pub(super) async fn for_statement(&mut self, line: u32) -> Result<()> {
        self.open_block();
        self.advance()?;
        let name = self.name()?;
        match self.token() {
            Token::Assign => self.numeric_for(name, line).await?,
            Token::Comma | Token::In => self.generic_for(name).await?,
            _ => return Err(self.lexer.error_near("'=' or 'in' expected")),
        }
        self.expect_closing(Token::End, Token::For, line)?;
        self.close_loop();
        Ok(())
    }

    fn declare_loop_state(&mut self, count: usize) -> Result<()> {
        let name = self.lexer.symbols.intern(b"(for state)");
        (0..count).try_for_each(|_| self.declare(name))
    }

    async fn push_expression(&mut self) -> Result<u8> {
        let value = self.expression().await?;
        self.push(value)
    }

    async fn numeric_for(&mut self, name: Symbol, line: u32) -> Result<()> {
        self.declare_loop_state(NUMERIC_STATE)?;
        self.declare(name)?;
        self.advance()?;
        let base = self.push_expression().await?;
        self.expect(Token::Comma)?;
        self.push_expression().await?;
        if self.accept(Token::Comma)? {
            self.push_expression().await?;
        } else {
            self.push(Literal::Number(Number::Integer(1)).into())?;
        }
        self.activate(NUMERIC_STATE);
        self.expect(Token::Do)?;
        let skip = self.emit_jump(Op::ForPrepare, base);
        let head = self.mark_target();
        self.loop_body().await?;
        self.emit_backward(Op::ForLoop, base, head);
        self.set_line(line);
        self.land(skip);
        Ok(())
    }

    async fn generic_for(&mut self, first_name: Symbol) -> Result<()> {
        self.declare_loop_state(GENERIC_STATE)?;
        self.set_attribute(Attribute::Close);
        self.declare(first_name)?;
        while self.accept(Token::Comma)? {
            let name = self.name()?;
            self.declare(name)?;
        }
        self.expect(Token::In)?;
        let (base, line) = (self.function.free, self.line());
        let (last, given) = self.expression_list().await?;
        self.push_adjusted(last, given, GENERIC_STATE)?;
        self.activate(GENERIC_STATE);
        self.cover(usize::from(base) + ITER_FRAME)?;
        // The cursor has a register but no name.
        self.function.variable_registers = base + ITER_VARS;
        self.function.free = base + ITER_VARS;
        self.expect(Token::Do)?;
        self.emit(Op::IterPrepare, base, 0, 0, 0);
        let head = self.mark_target();
        self.emit(Op::IterCall, base, 0, self.declared_count() as u8, 0);
        self.set_line(line);
        let exit = self.emit_jump(Op::IterTest, base);
        self.set_line(line);
        self.loop_body().await?;
        self.emit_backward(Op::Loop, base + ITER_VARS, head);
        self.land(exit);
        Ok(())
    }

    /// The declared variables are fresh in each turn.
    async fn loop_body(&mut self) -> Result<()> {
        self.open_block();
        let count = self.declared_count();
        self.reserve(count)?;
        self.activate(count);
        self.block().await?;
        self.close_block();
        Ok(())
    }
}
