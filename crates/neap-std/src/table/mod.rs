//! The `table` library.
//!
//! Each function works on a plain table directly, and on anything else through a machine that honours metamethods.

/// Goes on with `$then(call, length)` once the length of the first argument is known, which may take a call.
macro_rules! with_length {
    ($call:expr, $then:path) => {
        match $call.length($call.get(0))? {
            neap_vm::api::Access::Done(length) => {
                let length = $crate::table::list::check_length($call, length)?;
                $then($call, length)
            }
            neap_vm::api::Access::Call(at) => $call.call_then(at, |call| {
                let length = call.take_result();
                let length = $crate::table::list::check_length(call, length)?;
                $then(call, length)
            }),
        }
    };
}

mod concat;
mod copy;
mod list;
mod merge;
mod pack;
mod rank;
mod shift;
mod sort;

use neap_vm::api::{Call, Intrinsic, Native, Table};
use neap_vm::native;

pub static FUNCTIONS: [Native; 7] = [
    native!("table.concat", concat::concat),
    native!("table.insert", shift::insert).known_as(Intrinsic::TableInsert),
    native!("table.move", copy::move_items),
    native!("table.pack", pack::pack),
    native!("table.remove", shift::remove).known_as(Intrinsic::TableRemove),
    native!("table.sort", sort::sort),
    native!("table.unpack", pack::unpack),
];

pub fn open<'h>(call: &mut Call<'h>) -> Table<'h> {
    call.table_of(&FUNCTIONS, 0)
}
