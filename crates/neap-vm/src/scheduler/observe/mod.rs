//! Watching an isolate: a trace of its schedule, and a profile of its reductions. Neither changes the schedule.

pub mod profile;
mod report;

use super::Task;
use crate::Vm;
use crate::heap::Gc;
use profile::{Profiler, Sample};
use std::time::Duration;

/// Tasks are known by the numbers that the dump gives them.
#[derive(Debug)]
pub enum TraceEvent<'a> {
    TurnBegan {
        task: u32,
    },
    TurnEnded {
        task: u32,
        /// Such as `task 7 "poller"`.
        title: &'a str,
        /// What it does next, such as "ready", "sleeping" or "done".
        activity: &'static str,
        has_ended: bool,
        reductions: u64,
    },
    /// By the task whose turn it is.
    Spawned {
        task: u32,
    },
    /// By the task whose turn it is, or between turns by a timer or by I/O.
    Woken {
        task: u32,
    },
    CollectorStepBegan,
    CollectorStepEnded {
        cycles: u64,
    },
}

pub trait Tracer: Send {
    /// `time` is on the isolate's clock.
    fn record(&mut self, time: Duration, event: TraceEvent<'_>);

    /// No more events follow.
    fn finish(self: Box<Self>) -> std::io::Result<()>;
}

/// What is left once recording has ended.
pub struct Recorded {
    pub trace: std::io::Result<()>,
    pub profile: Vec<Sample>,
}

#[derive(Default)]
pub struct Recorder {
    tracer: Option<Box<dyn Tracer>>,
    profiler: Option<Profiler>,
    /// Reductions spent when the turn under way began.
    turn_began: Option<u64>,
}

impl Vm {
    /// Traces if there is a tracer, and profiles if asked to. Call it between polls.
    pub fn start_recording(&mut self, tracer: Option<Box<dyn Tracer>>, profiles: bool) {
        let profiler = profiles.then(|| Profiler::new(self.heap.meter.spent()));
        self.scheduler.recorder = Some(Box::new(Recorder { tracer, profiler, turn_began: None }));
        self.scheduler.watches_turns = true;
    }

    pub fn end_recording(&mut self) -> Recorded {
        // A turn may be under way, and its stack is then not saved.
        let profiler = self.scheduler.recorder.as_mut().and_then(|recorder| recorder.profiler.take());
        self.record_turn_end();
        let tracer = self.scheduler.recorder.take().and_then(|recorder| recorder.tracer);
        Recorded {
            trace: tracer.map_or(Ok(()), Tracer::finish),
            profile: profiler.map_or_else(Vec::new, |profiler| profiler.finish(self.heap.meter.spent())),
        }
    }

    #[inline(always)]
    pub(crate) fn note_event(&mut self, event: impl FnOnce(&Vm) -> TraceEvent<'static>) {
        if self.scheduler.recorder.is_some() {
            std::hint::cold_path();
            self.record(event(self));
        }
    }

    #[inline(never)]
    fn record(&mut self, event: TraceEvent<'_>) {
        if let Some(mut tracer) = self.scheduler.recorder.as_mut().and_then(|recorder| recorder.tracer.take()) {
            tracer.record(Duration::from_nanos(self.now()), event);
            self.scheduler.recorder.get_or_insert_default().tracer = Some(tracer);
        }
    }

    fn with_profiler(&mut self, act: impl FnOnce(&mut Profiler, &mut Vm, Gc<Task>)) {
        if let Some(mut profiler) = self.scheduler.recorder.as_mut().and_then(|recorder| recorder.profiler.take()) {
            act(&mut profiler, self, self.scheduler.current);
            self.scheduler.recorder.get_or_insert_default().profiler = Some(profiler);
        }
    }

    /// The slice has its final length.
    pub(super) fn record_turn_start(&mut self) {
        let Some(recorder) = &mut self.scheduler.recorder else { return };
        recorder.turn_began = Some(self.heap.meter.spent());
        self.record(TraceEvent::TurnBegan { task: self.scheduler.current.id.get() });
        self.with_profiler(|profiler, vm, _| profiler.begin_turn(vm));
    }

    /// The running thread has been saved.
    pub(crate) fn record_trap(&mut self) {
        self.with_profiler(Profiler::sample_if_due);
    }

    /// Tells whether one was being recorded.
    pub(super) fn record_turn_end(&mut self) -> bool {
        let Some(recorder) = &mut self.scheduler.recorder else { return false };
        let Some(began) = recorder.turn_began.take() else { return false };
        if recorder.tracer.is_some() {
            let (task, state) = (self.scheduler.current, self.scheduler.current.state.get());
            self.record(TraceEvent::TurnEnded {
                task: task.id.get(),
                title: &self.title_of(task),
                activity: state.activity(),
                has_ended: state.has_ended(),
                reductions: self.heap.meter.spent() - began,
            });
        }
        self.with_profiler(Profiler::end_turn);
        true
    }
}
