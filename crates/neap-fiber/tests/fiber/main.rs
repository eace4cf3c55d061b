mod backtraces;
mod bridges;
mod cancellation;
mod faults;
mod limits;
mod stacks;
#[cfg(feature = "tokio")]
mod streams;
mod support;
mod switching;
mod thread_exit;
