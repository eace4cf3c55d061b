//! Table constructors.

use super::Nested;
use crate::compiler::Compiler;
use crate::error::Result;
use crate::generate::{Constructor, Value};
use crate::symbols::Symbol;
use crate::token::Token;

impl Compiler<'_> {
    pub(super) fn constructor(&mut self) -> Nested<'_, Value> {
        Box::pin(async move {
            let line = self.line();
            let mut table = self.open_constructor();
            self.advance()?;
            let mut has_ended = self.accept(Token::CloseBrace)?;
            while !has_ended {
                has_ended = self.entry(&mut table, line).await?;
                self.checkpoint().await?;
            }
            self.close_constructor(table)
        })
    }

    /// One entry and what follows it. Gives whether that ended the constructor, which began on `line`.
    async fn entry(&mut self, table: &mut Constructor, line: u32) -> Result<bool> {
        let place = if let Some(name) = self.field_name()? {
            self.start_field(table, name)?
        } else if self.token() == Token::OpenBracket {
            self.start_computed_key(table)?;
            let key = self.bracketed_key().await?;
            Some(self.entry_place(table, key)?)
        } else {
            let may_be_multiple = matches!(self.token(), Token::Name | Token::OpenParen | Token::Ellipsis);
            let start = self.start_item(table, may_be_multiple)?;
            let item = self.expression().await?;
            let is_last = self.separator(line)?;
            if is_last && item.is_multiple() {
                self.finish_multiple_item(table, start, item)?;
            } else {
                self.finish_item(table, start, item)?;
            }
            return Ok(is_last);
        };
        self.expect(Token::Assign)?;
        let value = self.expression().await?;
        match place {
            Some(place) => self.finish_entry(table, place, value)?,
            None => _ = self.push(value)?,
        }
        self.separator(line)
    }

    /// Takes `name` or `["name"]`, if that is the key of this entry.
    fn field_name(&mut self) -> Result<Option<Symbol>> {
        match self.token() {
            Token::Name if self.lexer.peek()?.token == Token::Assign => self.name().map(Some),
            Token::OpenBracket if self.lexer.peek()?.token == Token::String && self.lexer.bracket_closes() => {
                self.advance()?;
                let name = self.lexer.current.symbol;
                self.advance()?;
                self.advance()?;
                Ok(Some(name))
            }
            _ => Ok(None),
        }
    }

    /// Takes a separator, the closing brace, or both. Gives whether there was a brace.
    fn separator(&mut self, line: u32) -> Result<bool> {
        if self.accept(Token::Comma)? || self.accept(Token::Semicolon)? {
            return self.accept(Token::CloseBrace);
        }
        self.expect_closing(Token::CloseBrace, Token::OpenBrace, line)?;
        Ok(true)
    }
}
