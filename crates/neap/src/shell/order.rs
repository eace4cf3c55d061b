//! Checks that entries end in the reverse order of their start (E4).

use super::State;

/// What an entry may do.
#[derive(Clone, Copy, PartialEq)]
pub enum Stay {
    /// It runs no Lua code and no conversion, so it ends in turn whoever else is inside.
    Brief,
    Open,
}

/// Tells one entry from all others that have not ended.
#[derive(Clone, Copy, PartialEq)]
pub struct Ticket(usize);

impl Ticket {
    pub(super) const OUTSIDE: Ticket = Ticket(0);
    /// The isolate is running the host's code on its own account.
    pub(super) const OWN: Ticket = Ticket(1);

    /// For an entry, by something that stays in its frame until it ends.
    #[inline(always)]
    pub(super) fn at<T>(local: &T) -> Ticket {
        Ticket(std::ptr::from_ref(local).addr())
    }

    /// For a host function's fiber that has made no entry. No entry lies at the very top of a stack.
    #[cfg(feature = "fiber")]
    pub fn of_stack(top: usize) -> Ticket {
        Ticket(top)
    }
}

impl State {
    pub fn is_entered(&self) -> bool {
        self.innermost.get() != Ticket::OUTSIDE
    }

    #[inline(always)]
    pub(super) fn check_innermost(&self, expected: Ticket) {
        if self.innermost.get() != expected {
            stop_out_of_turn();
        }
    }

    /// Counts the entries of a host function's fiber, of which `own` is the last, only while `run` runs it.
    #[cfg(feature = "fiber")]
    pub fn with_entries_of<R>(&self, own: &mut (Ticket, neap_fiber::Place), run: impl FnOnce() -> R) -> R {
        let swap = |(ticket, place)| (self.innermost.replace(ticket), self.occupant.place.replace(place));
        let (outer, lent_frame) = (swap(*own), self.call.get());
        let result = run();
        // It may stop inside any of its entries, so only the frame can show that another function is still running (E4).
        if self.call.get() != lent_frame {
            stop_out_of_turn();
        }
        *own = swap(outer);
        result
    }
}

#[cold]
pub fn stop_out_of_turn() -> ! {
    eprintln!("fatal: coroutines have left an isolate out of turn; do not switch them inside one");
    std::process::abort()
}
