//! Arguments that are positions.

use neap_vm::api::{Call, Result};
pub use neap_vm::position::{end, from_front, start};

#[inline(always)]
pub fn optional(call: &mut Call<'_>, index: usize, default: i64) -> Result<i64> {
    if call.get(index).is_nil() { Ok(default) } else { call.check_integer(index) }
}
