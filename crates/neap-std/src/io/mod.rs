//! The `io` library.

use neap_vm::api::{Call, Flow, Native, Result, Table};
use neap_vm::native;
use std::io::Write;

static FUNCTIONS: [Native; 1] = [native!("io.write", write)];

pub fn open<'h>(call: &mut Call<'h>) -> Table<'h> {
    let module = call.table(FUNCTIONS.len(), 0);
    module.register(call, &FUNCTIONS);
    module
}

fn write(call: &mut Call<'_>) -> Result<Flow> {
    for index in 0..call.len() {
        let _ = std::io::stdout().write_all(call.check_string(index)?.bytes());
    }
    Ok(Flow::returning(0))
}

pub fn write_stdout(_: &mut Call<'_>, bytes: &[u8]) {
    let _ = std::io::Write::write_all(&mut std::io::stdout(), bytes);
}
