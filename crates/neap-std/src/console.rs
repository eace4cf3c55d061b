//! The standard streams, for a host that shares them with scripts.

pub use crate::io::{flush_console, flush_isolate, flush_stdout, read_stdin_line, write_stdout};
use neap_vm::api::Call;

/// What `os.exit` does for the host once output is flushed. The host sets it in the isolate's state.
#[derive(Default)]
pub struct BeforeExit(pub Option<fn(&mut Call<'_>)>);
