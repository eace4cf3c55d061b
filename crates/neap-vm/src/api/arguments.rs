//! Checking a built-in's arguments, with stock Lua's messages.

use super::{Call, Error, Number, Result, Str, Table, Type, Value};
use crate::traceback;
use crate::value::Tag;

impl<'h> Call<'h> {
    #[cold]
    #[inline(never)]
    pub fn argument_error(&mut self, index: usize, problem: impl AsRef<[u8]>) -> Error {
        let frame = self.frame();
        self.vm.charge_naming(frame.caller());
        let origin = traceback::function_name(frame);
        let is_method = origin.as_ref().is_some_and(|origin| origin.kind == "method");
        let name = origin.map(|origin| origin.name).or_else(|| self.vm.charging(|vm| vm.global_name(frame.function())));
        let name = name.unwrap_or_else(|| b"?".to_vec());
        let message = match index + 1 - usize::from(is_method) {
            0 => [b"calling '", &name[..], b"' on bad self (", problem.as_ref(), b")"].concat(),
            number => {
                [format!("bad argument #{number} to '").as_bytes(), &name, b"' (", problem.as_ref(), b")"].concat()
            }
        };
        self.error(message)
    }

    #[cold]
    #[inline(never)]
    pub fn type_error(&mut self, index: usize, expected: &str) -> Error {
        let value = self.get(index).raw;
        let actual = match value.tag() {
            _ if index >= self.len() => b"no value",
            Tag::LightUserdata => &b"light userdata"[..],
            _ => self.vm.type_name(value),
        };
        let problem = [expected.as_bytes(), b" expected, got ", actual].concat();
        self.argument_error(index, problem)
    }

    /// The name of a value's type in messages: its `__name`, if it has one.
    pub fn type_name(&self, value: Value<'h>) -> Vec<u8> {
        self.vm.type_name(value.raw).to_vec()
    }

    #[inline(always)]
    pub fn check_any(&mut self, index: usize) -> Result<Value<'h>> {
        if index < self.len() { Ok(self.get(index)) } else { Err(self.argument_error(index, "value expected")) }
    }

    #[inline(always)]
    pub fn check_integer(&mut self, index: usize) -> Result<i64> {
        self.get(index).as_integer().map_or_else(|| self.convert_to_integer(index), Ok)
    }

    #[inline(never)]
    fn convert_to_integer(&mut self, index: usize) -> Result<i64> {
        self.check_number(index)?
            .to_integer()
            .ok_or_else(|| self.argument_error(index, "number has no integer representation"))
    }

    #[inline(always)]
    pub fn check_number(&mut self, index: usize) -> Result<Number> {
        self.get(index).as_number().map_or_else(|| self.convert_to_number(index), Ok)
    }

    #[inline(never)]
    fn convert_to_number(&mut self, index: usize) -> Result<Number> {
        self.coerce_to_number(self.get(index)).ok_or_else(|| self.type_error(index, "number"))
    }

    /// A number, or a string that reads as one, which is charged for.
    #[inline(always)]
    pub fn coerce_to_number(&mut self, value: Value<'h>) -> Option<Number> {
        self.vm.heap.meter.charge_numeral(value.raw);
        value.to_number()
    }

    /// The same, if it has an exact integer value.
    #[inline(always)]
    pub fn coerce_to_integer(&mut self, value: Value<'h>) -> Option<i64> {
        self.coerce_to_number(value)?.to_integer()
    }

    /// For a raw access, which may compare a long string with the one that a table holds.
    #[inline(always)]
    pub fn check_key(&mut self, index: usize) -> Result<Value<'h>> {
        self.check_any(index).inspect(|key| self.vm.heap.meter.charge_key(key.raw))
    }

    #[inline(always)]
    pub fn check_float(&mut self, index: usize) -> Result<f64> {
        self.check_number(index).map(Number::to_float)
    }

    /// A number becomes its text, in the frame too.
    #[inline(always)]
    pub fn check_string(&mut self, index: usize) -> Result<Str<'h>> {
        self.get(index).as_string().map_or_else(|| self.convert_to_string(index), Ok)
    }

    #[inline(never)]
    fn convert_to_string(&mut self, index: usize) -> Result<Str<'h>> {
        let string = self.coerce_to_string(self.get(index)).ok_or_else(|| self.type_error(index, "string"))?;
        self.set(index, string);
        Ok(string)
    }

    #[inline(always)]
    pub fn check_table(&mut self, index: usize) -> Result<Table<'h>> {
        self.get(index).as_table().ok_or_else(|| self.type_error(index, "table"))
    }

    #[inline(always)]
    pub fn check_function(&mut self, index: usize) -> Result<Value<'h>> {
        Some(self.get(index))
            .filter(|value| value.type_of() == Type::Function)
            .ok_or_else(|| self.type_error(index, "function"))
    }

    /// `None` for a nil or missing argument: `call.optional(1, Call::check_integer)?`.
    #[inline(always)]
    pub fn optional<T>(
        &mut self,
        index: usize,
        check: impl FnOnce(&mut Self, usize) -> Result<T>,
    ) -> Result<Option<T>> {
        if self.get(index).is_nil() { Ok(None) } else { check(self, index).map(Some) }
    }

    /// What goes with the argument's name among `options`.
    pub fn check_option<T: Copy>(&mut self, index: usize, default: Option<&str>, options: &[(&str, T)]) -> Result<T> {
        let name = match default.filter(|_| self.get(index).is_nil()) {
            Some(default) => default.as_bytes(),
            None => self.check_string(index)?.bytes(),
        };
        let found = options.iter().find(|(option, _)| option.as_bytes() == name);
        found
            .map(|(_, value)| *value)
            .ok_or_else(|| self.argument_error(index, [b"invalid option '", name, b"'"].concat()))
    }
}
