//! The standard streams, for a host that shares them with scripts.

pub use crate::io::{flush_isolate, flush_stdout, read_stdin_line, write_stdout};
