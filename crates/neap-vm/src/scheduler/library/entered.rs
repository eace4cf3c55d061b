//! Which libraries a task is inside. Finding out takes no longer than the task has run, however deep its stack is.
//!
//! Every call costs a reduction. So below as many frames as reductions have been spent since a stack was last gone
//! through, it is as it was then.

use crate::frame::Frame;
use crate::heap::Gc;
use crate::scheduler::Libraries;
use crate::thread::{Role, Thread};
use crate::{Vm, traceback};

/// Stacks with fewer frames are gone through afresh each time.
pub const SHALLOW: usize = 1024;

/// What a walk down one thread's stack has found. Places are indices of slots.
#[derive(Default)]
pub struct Survey {
    spent: u64,
    /// Each library above the cut, and its lowest frame there.
    lowest: Vec<(u32, usize)>,
    /// The topmost frame that has opted in.
    cut: Option<usize>,
}

impl Survey {
    fn note(&mut self, library: u32, place: usize) {
        match self.lowest.iter_mut().find(|(known, _)| *known == library) {
            Some((_, lowest)) => *lowest = place,
            None => self.lowest.push((library, place)),
        }
    }
}

/// `None` for a frame that the rule ignores, and `Some(None)` for one that has opted in.
fn library_of(libraries: &Libraries, frame: Frame) -> Option<Option<u32>> {
    if let Some(foreign) = frame.stopped_foreign() {
        return libraries.find(foreign.module).map(Some);
    }
    // A call that has not begun is not inside, unless it has taken its caller's place.
    let has_begun = frame.pc.is_some() || traceback::is_tail_called(frame);
    Some(frame.function().as_closure().filter(|_| has_begun)?.proto.library())
}

/// A finalizer is no part of the rule.
fn below_finalizer(innermost: Gc<Thread>) -> Gc<Thread> {
    let finalizer = innermost.chain().find(|thread| thread.role == Role::Finalizer);
    finalizer.and_then(|thread| thread.parent.get()).unwrap_or(innermost)
}

/// The frames above the topmost one that has opted in, each with its library.
pub fn library_frames(libraries: &Libraries, innermost: Gc<Thread>) -> impl Iterator<Item = (u32, Gc<Thread>, Frame)> {
    below_finalizer(innermost)
        .chain_frames()
        .filter_map(|(thread, frame)| Some(library_of(libraries, frame)?.map(|library| (library, thread, frame))))
        .map_while(|own| own)
}

impl Vm {
    /// The current task's that are below the host functions which are calling back, from the top.
    pub(crate) fn threads_below_host(&self) -> impl Iterator<Item = Gc<Thread>> {
        self.scheduler.calls.nested.iter().rev().flat_map(|(_, thread)| thread.chain())
    }

    /// For the current task, whose thread has been saved. The topmost come first.
    pub(crate) fn entered_libraries(&self) -> Vec<u32> {
        let mut entered = Vec::new();
        for thread in below_finalizer(self.thread).chain().chain(self.threads_below_host()) {
            let (survey, depth) = self.survey(thread);
            for (library, _) in &survey.lowest {
                entered.extend((!entered.contains(library)).then_some(*library));
            }
            let is_cut = survey.cut.is_some();
            if depth >= SHALLOW {
                thread.rare().survey.replace(Some(Box::new(survey)));
            }
            if is_cut {
                break;
            }
        }
        entered
    }

    /// Also gives the number of frames that it has looked at.
    fn survey(&self, thread: Gc<Thread>) -> (Survey, usize) {
        let (mut survey, mut depth) = (Survey { spent: self.heap.meter.spent(), ..Survey::default() }, 0);
        let earlier = thread.rare_if_any().and_then(|rare| rare.survey.take());
        for frame in thread.frames() {
            let place = thread.index_of(frame.base);
            if let Some(earlier) = &earlier
                && depth as u64 > survey.spent - earlier.spent + SHALLOW as u64
                && earlier.cut.is_none_or(|cut| cut < place)
            {
                let unchanged = earlier.lowest.iter().filter(|(_, lowest)| *lowest <= place);
                unchanged.for_each(|&(library, lowest)| survey.note(library, lowest));
                survey.cut = earlier.cut;
                break;
            }
            match library_of(&self.heap.libraries, frame) {
                Some(Some(library)) => survey.note(library, place),
                Some(None) => survey.cut = Some(place),
                None => {}
            }
            depth += 1;
            if survey.cut.is_some() {
                break;
            }
        }
        (survey, depth)
    }
}
