//! Lua's operators for built-ins, metamethods included.

use super::{Call, Error, Result, Value};
use crate::meta::{Applied, Arguments, Fault};
use neap_compiler::bytecode::Arith;

/// An operator's result, or the metamethod call that has been prepared to get it.
#[must_use]
pub enum Access<T> {
    Done(T),
    /// Make the call at this index, and take its result.
    Call(usize),
}

impl<'h> Call<'h> {
    #[inline(always)]
    pub(super) fn stage(&mut self, applied: std::result::Result<Applied, Fault>) -> Result<Access<Value<'h>>> {
        match applied {
            Ok(Applied::Value(value)) => Ok(Access::Done(Value::new(value))),
            Ok(Applied::Call(handler, Arguments(values, count))) => {
                let at = self.prepare_call(Value::new(handler));
                // Unrolled, so that the arguments stay in registers.
                self.push(Value::new(values[0]));
                self.push(Value::new(values[1]));
                if count > 2 {
                    self.push(Value::new(values[2]));
                }
                Ok(Access::Call(at))
            }
            Err(fault) => Err(self.raise_fault(fault)),
        }
    }

    #[cold]
    fn raise_fault(&mut self, fault: Fault) -> Error {
        let message = self.vm.word_fault(fault, |_| Vec::new());
        let message = self.string(message);
        self.raise(message)
    }

    /// `object[key]`
    #[inline]
    pub fn index(&mut self, object: Value<'h>, key: impl Into<Value<'h>>) -> Result<Access<Value<'h>>> {
        let applied = self.vm.index(object.raw, key.into().raw);
        self.stage(applied)
    }

    /// `object[key] = value`. The result means nothing.
    #[inline]
    pub fn assign(
        &mut self,
        object: Value<'h>,
        key: impl Into<Value<'h>>,
        value: Value<'h>,
    ) -> Result<Access<Value<'h>>> {
        let applied = self.vm.assign(object.raw, key.into().raw, value.raw, false);
        self.check_growth()?;
        self.stage(applied)
    }

    /// `#value`
    #[inline]
    pub fn length(&mut self, value: Value<'h>) -> Result<Access<Value<'h>>> {
        self.stage(self.vm.length(value.raw))
    }

    /// `a < b`, as a true or false value.
    #[inline]
    pub fn less_than(&mut self, a: Value<'h>, b: Value<'h>) -> Result<Access<Value<'h>>> {
        let applied = self.vm.order(a.raw, b.raw, false).map(|(applied, _)| applied);
        self.stage(applied)
    }

    #[inline]
    pub fn arithmetic(&mut self, operator: Arith, a: Value<'h>, b: Value<'h>) -> Result<Access<Value<'h>>> {
        self.stage(self.vm.arithmetic(operator, a.raw, b.raw))
    }
}
