//! What each kind of object gives back when it dies.

use super::{Gc, Header, Heap, Kind, MAX_CELL, NO_BARRIER};
use crate::function::{Proto, Upvalue};
use crate::scheduler::Task;
use crate::shape::Shape;
use crate::string::Str;
use crate::table::Table;
use crate::thread::Thread;
use crate::userdata::Userdata;

impl Gc<Header> {
    /// # Safety
    /// The header's kind must be `T`'s.
    #[inline(always)]
    pub(super) unsafe fn cast<T>(self) -> Gc<T> {
        Gc(self.0.cast())
    }
}

impl Heap {
    /// # Safety
    /// Nothing may use the object again. Other dead objects may be gone already.
    #[inline(always)]
    pub(super) unsafe fn release(&mut self, object: Gc<Header>) {
        // SAFETY: each cast is to the kind just tested, and the rest is the caller's duty.
        unsafe {
            match object.kind {
                Kind::Table => object.cast::<Table>().release(self),
                Kind::Free | Kind::Closure | Kind::NativeClosure | Kind::Channel | Kind::Segment => {}
                Kind::String => self.strings.forget(object.cast::<Str>()),
                Kind::Upvalue => object.cast::<Upvalue>().unlink(),
                _ => self.release_rare(object),
            }
        }
    }

    /// # Safety
    /// As for `release`.
    #[inline(never)]
    unsafe fn release_rare(&mut self, object: Gc<Header>) {
        // SAFETY: as in `release`.
        unsafe {
            match object.kind {
                Kind::Shape => {
                    self.shapes.forget(object.cast());
                    self.drop_object::<Shape>(object, object.cast::<Shape>().owned_bytes());
                }
                Kind::Proto => {
                    self.libraries.forget(object.cast());
                    self.drop_object::<Proto>(object, object.cast::<Proto>().freed_bytes());
                }
                Kind::Userdata => self.drop_object::<Userdata>(object, object.cast::<Userdata>().owned_bytes.get()),
                Kind::Thread => {
                    object.cast::<Thread>().release_stack(self);
                    self.drop_object::<Thread>(object, object.cast::<Thread>().owned_bytes());
                }
                Kind::Task => {
                    object.cast::<Task>().drop_body(self);
                    self.drop_object::<Task>(object, object.cast::<Task>().owned_bytes());
                }
                Kind::Channel | Kind::Segment => {}
                Kind::Free | Kind::Closure | Kind::NativeClosure | Kind::Table | Kind::String | Kind::Upvalue => {}
            }
        }
    }

    /// # Safety
    /// As for `release`, and the object must be a `T`.
    unsafe fn drop_object<T>(&mut self, object: Gc<Header>, owned_bytes: usize) {
        self.note_freed(owned_bytes);
        // SAFETY: the caller's duty.
        unsafe { object.cast::<T>().0.drop_in_place() }
    }
}

impl Heap {
    /// Frees about `work` bytes of objects, dead or alive, and tells whether none is left.
    ///
    /// # Safety
    /// Nothing may use any object again.
    pub unsafe fn dismantle(&mut self, mut work: usize) -> bool {
        self.pacing.expect_nothing();
        while work > 0 {
            self.discard_spare_reservation();
            let done = if self.weak.if_made_mut().is_some_and(|weak| weak.abandon_one()) {
                Some(MAX_CELL)
            } else {
                self.sweep_next()
            };
            match done {
                Some(done) => work = work.saturating_sub(done),
                None if self.marked == NO_BARRIER => return true,
                None => {
                    (self.marked, self.barrier_mark) = (NO_BARRIER, NO_BARRIER);
                    self.forget_ephemerons();
                    self.start_sweep();
                }
            }
        }
        false
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        // SAFETY: no object outlives its heap.
        unsafe { self.dismantle(usize::MAX) };
    }
}
