//! `Debug` for values. `{:#?}` shows a table's contents, and runs no Lua code.

use crate::{Table, Value};
use std::collections::HashMap;
use std::ffi::c_void;
use std::fmt::{self, Debug, Formatter, Write};

/// Deeper tables are shown by address, which bounds the native stack.
const MAX_DEPTH: usize = 32;
/// Once this many bytes are written, tables are cut short: a small one can hold the same long string many times.
const MAX_BYTES: usize = 1 << 20;

struct Printer<'a, 'f> {
    formatter: &'a mut Formatter<'f>,
    written: usize,
    /// By address. Each is held, so that no other table can take its address.
    shown: HashMap<*const c_void, Table>,
}

impl Write for Printer<'_, '_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.written += text.len();
        self.formatter.write_str(text)
    }
}

impl<'a, 'f> Printer<'a, 'f> {
    fn new(formatter: &'a mut Formatter<'f>) -> Self {
        Printer { formatter, written: 0, shown: HashMap::new() }
    }

    fn value(&mut self, value: &Value, depth: usize) -> fmt::Result {
        match value {
            Value::Table(table) => self.table(table, depth),
            Value::String(string) => write!(self, "{string:?}"),
            _ if value.root().is_some() => write!(self, "{}: {:p}", value.type_name(), value.to_pointer()),
            plain => self.write_str(&plain.to_string().unwrap_or_default()),
        }
    }

    fn table(&mut self, table: &Table, depth: usize) -> fmt::Result {
        let mut pairs = table.pairs::<Value, Value>().peekable();
        if depth == MAX_DEPTH || matches!(pairs.peek(), Some(Err(_))) || self.shown.contains_key(&table.to_pointer()) {
            return write!(self, "table: {:p}", table.to_pointer());
        }
        self.shown.insert(table.to_pointer(), table.clone());
        if pairs.peek().is_none() {
            return self.write_str("{}");
        }
        let (indent, mut next_item) = ("  ".repeat(depth), 1);
        self.write_str("{\n")?;
        for (key, value) in pairs.map_while(Result::ok) {
            write!(self, "{indent}  ")?;
            if self.written >= MAX_BYTES {
                self.write_str("...\n")?;
                break;
            }
            match &key {
                Value::Integer(index) if *index == next_item => next_item += 1,
                Value::String(name) if is_name(&name.as_bytes()) => write!(self, "{} = ", name.display())?,
                _ => {
                    self.write_str("[")?;
                    self.value(&key, depth + 1)?;
                    self.write_str("] = ")?;
                }
            }
            self.value(&value, depth + 1)?;
            self.write_str(",\n")?;
        }
        write!(self, "{indent}}}")
    }
}

fn is_name(bytes: &[u8]) -> bool {
    bytes.first().is_some_and(|first| !first.is_ascii_digit())
        && bytes.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
}

impl Debug for Table {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        if formatter.alternate() {
            Printer::new(formatter).table(self, 0)
        } else {
            write!(formatter, "Table({:?})", self.0)
        }
    }
}

impl Debug for Value {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        if formatter.alternate() {
            return Printer::new(formatter).value(self, 0);
        }
        match self {
            Value::Nil => formatter.write_str("Nil"),
            Value::Boolean(truth) => write!(formatter, "Boolean({truth})"),
            Value::Integer(integer) => write!(formatter, "Integer({integer})"),
            Value::Number(float) => write!(formatter, "Number({float:?})"),
            Value::String(string) => write!(formatter, "String({string:?})"),
            Value::Error(error) => write!(formatter, "Error({error:?})"),
            Value::LightUserData(address) => address.fmt(formatter),
            Value::Table(table) => table.fmt(formatter),
            Value::Function(function) => function.fmt(formatter),
            Value::Thread(thread) => thread.fmt(formatter),
            Value::UserData(userdata) => userdata.fmt(formatter),
            Value::Other(other) => other.fmt(formatter),
        }
    }
}
