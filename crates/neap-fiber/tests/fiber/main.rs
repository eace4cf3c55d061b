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
mod tethers;
mod thread_exit;
