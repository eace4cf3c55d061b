//! The standard streams, for a host that shares them with scripts.

pub use crate::io::write_stdout;
use neap_vm::api::Call;
use std::io::{BufRead, Write};

pub fn flush_stdout(_: &mut Call<'_>) {
    let _ = std::io::stdout().flush();
}

/// Without its end. `None` at the end of the input.
pub fn read_stdin_line(_: &mut Call<'_>) -> Option<Vec<u8>> {
    std::io::stdin().lock().split(b'\n').next()?.ok()
}
