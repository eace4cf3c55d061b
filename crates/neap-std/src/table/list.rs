//! What counts as a list, and when it can be used without metamethods.

use neap_vm::api::{Call, Event, Result, Table, Value};

pub const READ: &[Event] = &[Event::Index, Event::Length];
pub const READ_AND_WRITE: &[Event] = &[Event::Index, Event::NewIndex, Event::Length];

/// Takes a table, or anything else that has all of these metamethods.
#[inline(always)]
pub fn check_list(call: &mut Call<'_>, index: usize, needs: &[Event]) -> Result<()> {
    let list = call.get(index);
    if list.as_table().is_some() || needs.iter().all(|&event| !call.metamethod(list, event).is_nil()) {
        return Ok(());
    }
    Err(call.type_error(index, "table"))
}

#[inline(always)]
pub fn check_length<'h>(call: &mut Call<'h>, length: Value<'h>) -> Result<i64> {
    call.coerce_to_integer(length).ok_or_else(|| call.error("object length is not an integer"))
}

/// The table, if no metamethod could change what `count` reads from `first` on give. So an object whose class is its
/// `__index` takes the quick paths too.
#[inline(always)]
pub fn readable(list: Value<'_>, first: i64, count: usize) -> Option<Table<'_>> {
    list.as_table().filter(|table| {
        !table.may_handle(Event::Index)
            || (0..count as i64).all(|offset| !table.get_item(first.wrapping_add(offset)).is_nil())
    })
}

/// The table, if no metamethod could take a write to it, and it is not frozen.
#[inline(always)]
pub fn writable(list: Value<'_>) -> Option<Table<'_>> {
    list.as_table().filter(|table| !table.may_handle(Event::NewIndex) && !table.is_frozen())
}

/// Charges for moving values in bulk. Fewer than 16 are free, as compiled code assumes.
#[inline(always)]
pub fn charge_values(call: &mut Call<'_>, count: usize) {
    call.charge(count / 16 * 2);
}
