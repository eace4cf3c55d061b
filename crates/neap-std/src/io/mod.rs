//! The `io` library.

use neap_vm::api::{Call, Table};

pub fn open<'h>(call: &mut Call<'h>) -> Table<'h> {
    call.table(0, 0)
}

pub fn write_stdout(_: &mut Call<'_>, bytes: &[u8]) {
    let _ = std::io::Write::write_all(&mut std::io::stdout(), bytes);
}
