//! The blocks of long strings that have died, for the drafts of new ones. A draft belongs to no heap, so each thread of
//! the system has its own few.

use super::{layout, poison};
use std::cell::RefCell;
use std::ops::RangeInclusive;
use std::ptr::NonNull;

/// Allocators are quick with smaller blocks, and larger ones take far longer to fill than to get.
const SIZES: RangeInclusive<usize> = 32 << 10..=512 << 10;
const MAX_TOTAL: usize = 1 << 20;

/// From the global allocator, with its size.
struct Spare(NonNull<u8>, usize);

impl Drop for Spare {
    fn drop(&mut self) {
        // SAFETY: the duty of whoever kept it.
        unsafe { std::alloc::dealloc(self.0.as_ptr(), layout(self.1)) }
    }
}

thread_local! {
    /// The newest last.
    static SPARES: RefCell<Vec<Spare>> = const { RefCell::new(Vec::new()) };
}

/// Keeps the block, or frees it.
///
/// # Safety
/// It was allocated with `layout(bytes)`, and is not used again.
pub unsafe fn keep_or_free(block: NonNull<u8>, bytes: usize) {
    let spare = Spare(block, bytes);
    if SIZES.contains(&bytes) && !poison::IS_ON {
        let _ = SPARES.try_with(|spares| {
            let mut spares = spares.borrow_mut();
            spares.push(spare);
            while spares.iter().map(|spare| spare.1).sum::<usize>() > MAX_TOTAL {
                spares.remove(0);
            }
        });
    }
}

/// A block of at least `bytes` and at most twice that, with its size.
pub fn take(bytes: usize) -> Option<(NonNull<u8>, usize)> {
    let find = |spares: &RefCell<Vec<Spare>>| {
        let index = spares.borrow().iter().rposition(|spare| (bytes..=2 * bytes).contains(&spare.1))?;
        let spare = std::mem::ManuallyDrop::new(spares.borrow_mut().remove(index));
        Some((spare.0, spare.1))
    };
    SIZES.contains(&bytes).then(|| SPARES.try_with(find).ok().flatten())?
}
