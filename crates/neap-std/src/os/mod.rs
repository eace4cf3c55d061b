//! The `os` library.

use neap_vm::api::{Call, Table};

pub fn open<'h>(call: &mut Call<'h>) -> Table<'h> {
    call.table(0, 0)
}
