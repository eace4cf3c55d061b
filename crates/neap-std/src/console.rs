//! The standard streams, for a host that shares them with scripts.

pub use crate::io::{
    flush_console, flush_isolate, flush_stdout, prompt_then, read_stdin_line, read_stdin_line_then, write_stdout,
};
use neap_vm::api::Call;

/// What `os.exit` does for the host once output is flushed. The host sets it in the isolate's state.
#[derive(Default)]
pub struct BeforeExit(pub Option<fn(&mut Call<'_>)>);

/// An isolate's descendants share it.
pub type Sink = std::sync::Arc<dyn Fn(&[u8]) + Send + Sync>;

/// Takes standard output in place of the process's own. The host sets it in the isolate's state, before any module is
/// made.
#[derive(Default)]
pub struct Diversion(pub Option<Sink>);

pub type Connect = std::sync::Arc<dyn Fn(&mut neap_vm::Vm) + Send + Sync>;

/// Gives each of an isolate's descendants its sinks for warnings and reports. The host sets it in the isolate's state.
#[derive(Clone, Default)]
pub struct Upbringing(pub Option<Connect>);

/// A module that can write is being made.
pub(crate) fn connect(call: &mut Call<'_>) {
    call.connect_console();
    if let Some(sink) = call.state::<Diversion>().0.take() {
        crate::io::divert_stdout(call, sink);
    }
}
