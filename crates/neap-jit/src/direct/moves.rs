//! Moves that must seem to happen at once.

use super::encode::{Assembler, FLOAT_SCRATCH, Place, Source};

/// Any address in one has a fixed register for its base.
#[derive(Default)]
pub struct Moves(Vec<(Place, Source)>);

impl Moves {
    pub fn add(&mut self, to: impl Into<Place>, from: impl Into<Source>) {
        let (to, from) = (to.into(), from.into());
        if from != to.into() {
            self.0.push((to, from));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn write(self, assembler: &mut Assembler) {
        let mut moves = self.0;
        while let Some(&(blocked, _)) = moves.first() {
            match moves.iter().position(|&(to, _)| moves.iter().all(|&(_, from)| from != to.into())) {
                Some(free) => {
                    let (to, from) = moves.swap_remove(free);
                    assembler.copy(to, from);
                }
                // Only cycles are left. This opens one, which is then done to its end before the next is opened.
                None => {
                    assembler.copy(FLOAT_SCRATCH.into(), blocked.into());
                    let readers = moves.iter_mut().filter(|(_, from)| *from == blocked.into());
                    readers.for_each(|(_, from)| *from = FLOAT_SCRATCH.into());
                }
            }
        }
    }
}
