//! Makes one allocation fail as it would at the memory limit, for tests. Only a build with debug assertions has this.

use super::Heap;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Fault {
    #[default]
    None,
    /// After this many allocations and requests for a block.
    Planned(u32),
    /// Every block is refused until the next check raises.
    Passed,
}

impl Heap {
    fn is_fault_due(&mut self) -> bool {
        let Fault::Planned(left) = self.fault else { return false };
        self.fault = left.checked_sub(1).map_or(Fault::None, Fault::Planned);
        left == 0
    }

    pub(super) fn count_allocation(&mut self) {
        if self.is_fault_due() {
            (self.fault, self.limit.is_passed) = (Fault::Passed, true);
            self.meter.trap_after(0);
        }
    }

    pub(super) fn feigns_refusal(&mut self) -> bool {
        self.is_fault_due() || self.fault == Fault::Passed
    }

    pub(super) fn feigns_shortage(&mut self) -> bool {
        let is_passed = self.fault == Fault::Passed;
        if is_passed {
            self.fault = Fault::None;
        }
        is_passed
    }
}

impl crate::Vm {
    /// Replaces the count of allocations before the one that fails, and gives what was left of the old count.
    pub fn fail_allocation(&mut self, after: Option<u32>) -> Option<u32> {
        match std::mem::replace(&mut self.heap.fault, after.map_or(Fault::None, Fault::Planned)) {
            Fault::Planned(left) => Some(left),
            Fault::None | Fault::Passed => None,
        }
    }
}
