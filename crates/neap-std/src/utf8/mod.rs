//! The `utf8` library.

mod codes;
mod count;
mod encoding;

use neap_vm::api::{Call, Native, Table};
use neap_vm::native;

pub static FUNCTIONS: [Native; 5] = [
    native!("utf8.char", codes::char),
    native!("utf8.codepoint", codes::codepoint),
    native!("utf8.codes", codes::codes),
    native!("utf8.len", count::len),
    native!("utf8.offset", count::offset),
];

pub fn open<'h>(call: &mut Call<'h>) -> Table<'h> {
    let module = call.table_of(&FUNCTIONS, 1);
    add_constants(call, module);
    module
}

pub fn add_constants<'h>(call: &mut Call<'h>, module: Table<'h>) {
    let pattern = call.string(b"[\0-\x7F\xC2-\xFD][\x80-\xBF]*");
    module.set_field(call, "charpattern", pattern);
}
