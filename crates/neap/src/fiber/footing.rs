//! Keeps a host's own fibers from ending their entries out of turn (E4).
//!
//! A fiber may be suspended with all of an isolate's entries, and then others can make only brief ones. It may not be
//! suspended with only the later ones.

use super::Unpaused;
use crate::shell::{Entry, Stay};
use neap_fiber::{Place, Tether};
use std::cell::{Cell, RefCell};
use std::task::Waker;

/// Which stack is inside the isolate.
pub struct Occupant {
    /// Where the innermost entry was made. The thread's own stack while there is none.
    pub place: Cell<Place>,
    /// Futures that came while a fiber was suspended there.
    kept_out: RefCell<Vec<Waker>>,
}

impl Occupant {
    pub fn none() -> Occupant {
        Occupant { place: Cell::new(Place::THREAD), kept_out: RefCell::default() }
    }

    /// If a fiber is suspended inside, has `waker` woken once it has left.
    pub fn keeps_out(&self, waker: &Waker) -> bool {
        let is_suspended = !self.place.get().is_running();
        if is_suspended && !self.kept_out.borrow().iter().any(|known| known.will_wake(waker)) {
            let waker = waker.clone();
            self.kept_out.borrow_mut().push(waker);
        }
        is_suspended
    }
}

/// Lasts as long as an entry. It is empty if that is made on the same stack as the one before it.
pub struct Footing<'s> {
    _move: Option<Move<'s>>,
}

struct Move<'s> {
    occupant: &'s Occupant,
    outer: Place,
    _tether: Option<Tether>,
    _unpaused: Unpaused,
}

impl Drop for Move<'_> {
    #[cold]
    fn drop(&mut self) {
        if self.occupant.place.replace(self.outer) != self.outer {
            self.occupant.kept_out.take().into_iter().for_each(Waker::wake);
        }
    }
}

impl<'s> Footing<'s> {
    /// `None` while a fiber is suspended inside the isolate, unless the stay is brief. Keep it in a local.
    #[inline(always)]
    pub fn take(entry: Entry<'s>, stay: Stay) -> Option<Footing<'s>> {
        if entry.state.occupant.place.get() == Place::current() {
            Some(Footing { _move: None })
        } else {
            Footing::moving(entry, stay)
        }
    }

    #[cold]
    fn moving(Entry { lua, state }: Entry<'s>, stay: Stay) -> Option<Footing<'s>> {
        let (occupant, outer) = (&state.occupant, state.occupant.place.get());
        let is_suspended = !outer.is_running();
        if is_suspended && stay != Stay::Brief {
            return None;
        }
        // SAFETY: a footing is dropped in the frame that took it.
        let tether = |place| unsafe { Tether::to(place) };
        let _tether = state.is_entered().then(|| tether(if is_suspended { Place::THREAD } else { outer })).flatten();
        // Beside a suspended fiber the place stays that fiber's, so that no longer entry is made under this one.
        if !is_suspended {
            occupant.place.set(Place::current());
        }
        Some(Footing { _move: Some(Move { occupant, outer, _tether, _unpaused: Unpaused::unless_own(&lua.shell) }) })
    }
}
