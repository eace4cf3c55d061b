//! Address space in which a deep stack grows without moving. Only what it uses is counted, so there are few.

use super::Heap;
use super::mapping::{MAX_PAGE, Mapping, is_address_space_capped};

/// Keeps the search for one short.
const MAX_RESERVATIONS: usize = 64;

#[derive(Default)]
pub struct Reservations {
    /// Each with the most bytes that earlier stacks have used of it.
    taken: Vec<(Mapping, usize)>,
    /// One is kept for a while, since a program that has gone deep tends to do so again.
    spare: Option<(Mapping, usize)>,
}

impl Heap {
    /// The caller counts what it uses, and always asks for the same amount. Together they stay near the memory limit.
    #[cold]
    pub fn reserve(&mut self, bytes: usize) -> Option<*mut u8> {
        let reservations = &mut self.blocks.reservations;
        if reservations.taken.len() >= MAX_RESERVATIONS.min(self.limit.bytes / bytes) || is_address_space_capped() {
            return None;
        }
        let (mapping, used) = reservations.spare.take().or_else(|| Some((Mapping::try_new(bytes)?, 0)))?;
        reservations.taken.push((mapping, used));
        Some(mapping.start.as_ptr())
    }

    fn reservation_at(&self, start: *mut u8) -> Option<usize> {
        self.blocks.if_made()?.reservations.taken.iter().position(|(mapping, _)| mapping.start.as_ptr() == start)
    }

    pub fn is_reservation(&self, start: *mut u8) -> bool {
        self.reservation_at(start).is_some()
    }

    /// # Safety
    /// It came from `reserve`, and is not used again.
    pub unsafe fn end_reservation(&mut self, start: *mut u8, used: usize) {
        self.discard_spare_reservation();
        let index = self.reservation_at(start).expect("it was reserved");
        let (mapping, used_before) = self.blocks.reservations.taken.swap_remove(index);
        self.blocks.reservations.spare = Some((mapping, used.max(used_before)));
    }

    pub(super) fn discard_spare_reservation(&mut self) {
        let Some((mapping, used)) = self.blocks.if_made_mut().and_then(|blocks| blocks.reservations.spare.take())
        else {
            return;
        };
        // SAFETY: no stack has it. The part that was never touched costs nothing to give back, so it goes at once.
        unsafe {
            let touched = mapping.release(mapping.len - used.next_multiple_of(MAX_PAGE));
            touched.into_iter().for_each(|mapping| self.discard(mapping));
        }
    }
}
