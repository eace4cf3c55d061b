//! The lines that tasks were spawned at, numbered so that a task can hold one in two bytes.

use crate::frame::Frame;
use crate::traceback;
use crate::value::Slot;
use std::collections::HashMap;

/// Zero stands for none: the host spawned the task, or the numbers have run out.
pub type Origin = u16;

/// A function's number, and the address of an instruction in it.
type Place = (u64, usize);

#[derive(Default)]
pub struct Origins {
    /// "source:line: ", from number one on.
    positions: Vec<Box<[u8]>>,
    numbers: HashMap<Place, Origin, foldhash::fast::FixedState>,
    /// The last instruction's address, which is not used again within this epoch of the heap's caches.
    last: ((usize, u64), Origin),
}

impl Origins {
    /// For the nearest Lua code below the built-in at `base`.
    #[inline(always)]
    pub fn below(&mut self, base: Slot, epoch: u64) -> Origin {
        let link = base.link();
        let is_last = link.is_plain_call() && (link.instruction().address(), epoch) == self.last.0;
        if is_last { self.last.1 } else { self.search(base, epoch) }
    }

    #[inline(never)]
    fn search(&mut self, base: Slot, epoch: u64) -> Origin {
        let mut frames = Frame { base, top: base, pc: None }.walk();
        let Some((caller, pc)) = frames.find_map(|frame| Some((frame, frame.pc?))) else { return 0 };
        if (pc.address(), epoch) != self.last.0 {
            self.last = ((pc.address(), epoch), self.number((caller.base.proto().id.get(), pc.address()), caller));
        }
        self.last.1
    }

    fn number(&mut self, place: Place, caller: Frame) -> Origin {
        if let Some(&known) = self.numbers.get(&place) {
            return known;
        }
        let Ok(number) = Origin::try_from(self.positions.len() + 1) else { return 0 };
        self.positions.push(traceback::position(caller).into());
        self.numbers.insert(place, number);
        number
    }

    /// The line that ends a task's traceback.
    pub fn line(&self, origin: Origin) -> Vec<u8> {
        let position = usize::from(origin).checked_sub(1).map(|index| &self.positions[index]);
        position.map(|position| [b"\n\t", &position[..], b"spawned here"].concat()).unwrap_or_default()
    }
}
