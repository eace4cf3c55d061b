//! The standard functions that are part of the machine: they switch threads, catch errors or are known to the
//! interpreter. `neap-std` puts them in their tables.

mod coroutine;
mod iteration;
mod protected;

pub use crate::scheduler::{RUN_MODULE, SHIELD, cancel_task, join_task, open_tasks, task_status};
pub use coroutine::{CLOSE, COROUTINE, IS_YIELDABLE, RESUME, YIELD};
pub(crate) use coroutine::{can_yield, ends_of_resume};
pub(crate) use iteration::step_pairs;
pub use iteration::{IPAIRS, IPAIRS_STEP, NEXT, PAIRS};
pub use protected::{PCALL, XPCALL};
