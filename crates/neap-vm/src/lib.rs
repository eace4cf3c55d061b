//! neap's virtual machine: values, heap, stacks, interpreter and scheduler.
//!
//! Built-ins are written against [`api`]. A compiler to machine code plugs in through [`tier`].

pub mod api;
pub mod builtins;
mod call;
mod commons;
pub mod decimal;
mod draft;
mod driver;
mod error;
mod excerpt;
mod format;
mod frame;
mod function;
mod heap;
mod hook;
mod interpreter;
mod meta;
mod meter;
mod on_demand;
pub mod position;
mod scheduler;
mod shape;
mod site;
mod string;
mod table;
mod thread;
pub mod tier;
mod traceback;
mod trap;
mod userdata;
mod value;
mod vm;

pub use commons::Commons;
pub use heap::StepObserver;
pub use neap_compiler as compiler;
pub use scheduler::{
    Birth, CallId, Cause, ClockKind, Console, Failure, Interrupt, Life, Limits, Preemption, Progress, Recorded, Sample,
    TraceEvent, Tracer, Usage, Withdrawals,
};
pub use trap::Stress;
pub use vm::{Options, Remains, Statistics, Vm, WarningSink};
