//! Statements that start with an expression: calls and assignments.

use super::expression::Form;
use crate::compiler::Compiler;
use crate::error::Result;
use crate::generate::Place;
use crate::token::Token;

impl Compiler<'_> {
    pub(super) async fn call_or_assignment(&mut self) -> Result<()> {
        let (value, form) = self.suffixed_expression().await?;
        if !matches!(self.token(), Token::Assign | Token::Comma) {
            if !matches!(value.place, Place::Call(_)) {
                return Err(self.lexer.error_near("syntax error"));
            }
            self.set_result_count(value, 0);
            return Ok(());
        }
        self.check_target(form)?;
        let (mut earlier_targets, mut last_target) = (Vec::new(), value.place);
        while self.accept(Token::Comma)? {
            earlier_targets.push(last_target);
            let (value, form) = self.suffixed_expression().await?;
            last_target = value.place;
            self.preserve_for(&mut earlier_targets, last_target)?;
            // Stock Lua counts each target as a level, which also bounds the search in `preserve_for`.
            self.nest()?;
            self.check_target(form)?;
        }
        self.expect(Token::Assign)?;
        let (last, given) = self.expression_list().await?;
        self.nesting -= earlier_targets.len();
        let wanted = earlier_targets.len() + 1;
        if given == wanted {
            self.store(last_target, last)?;
        } else {
            self.push_adjusted(last, given, wanted)?;
            self.store_top(last_target)?;
        }
        earlier_targets.into_iter().rev().try_for_each(|target| self.store_top(target))
    }

    fn store_top(&mut self, target: Place) -> Result<()> {
        self.store(target, Place::Register(self.function.free - 1).into())
    }

    fn check_target(&self, form: Form) -> Result<()> {
        match form {
            Form::Name(name) => self.check_assignable(name),
            Form::Indexed => Ok(()),
            Form::Other => Err(self.lexer.error_near("syntax error")),
        }
    }

    /// Targets are assigned from right to left, so in `t[i], i = 1, 2` the first one needs a copy of the old `i`.
    fn preserve_for(&mut self, earlier_targets: &mut [Place], assigned: Place) -> Result<()> {
        let copy = self.function.free;
        let mut is_needed = false;
        for target in earlier_targets {
            let registers = match (&mut *target, assigned) {
                (&mut Place::Global { upvalue, key }, Place::Upvalue(other)) if upvalue == other => {
                    (*target, is_needed) = (Place::Field { table: copy, key }, true);
                    continue;
                }
                (Place::Field { table, .. } | Place::Item { table, .. }, _) => [Some(table), None],
                (Place::Index { table, key }, _) => [Some(table), Some(key)],
                _ => continue,
            };
            for register in registers.into_iter().flatten() {
                if matches!(assigned, Place::Register(variable) if variable == *register) {
                    (*register, is_needed) = (copy, true);
                }
            }
        }
        if is_needed {
            self.push(assigned.into())?;
        }
        Ok(())
    }
}
