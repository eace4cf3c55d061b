//! Tasks as text: tracebacks, the dump, and the reports of failures.

use crate::api::{Call, Flow, Native, Result};
use crate::heap::Gc;
use crate::meta::Event;
use crate::scheduler::Task;
use crate::scheduler::task::{State, flag};
use crate::value::Value;
use crate::{Vm, native, traceback};
use std::collections::{BTreeSet, HashMap};

/// Tasks of a group that the dump names.
const NAMED_IN_GROUP: usize = 3;

/// Tasks that do the same thing at the same place.
struct Group {
    members: Vec<Gc<Task>>,
    activity: String,
    traceback: Vec<u8>,
}

impl Vm {
    /// Such as `task 7 "poller"`.
    pub(crate) fn title_of(&self, task: Gc<Task>) -> String {
        let kind = match () {
            () if task.has(flag::KEEPER) => "isolate",
            () if task.has(flag::DAEMON) => "daemon",
            () => "task",
        };
        match task.rare_if_any().and_then(|rare| rare.name.get()) {
            Some(name) => {
                format!("{kind} {} {:?}", task.id.get(), String::from_utf8_lossy(traceback::clipped(name.bytes())))
            }
            None if Some(task) == self.scheduler.main => "the main task".into(),
            None => format!("{kind} {}", task.id.get()),
        }
    }

    /// Through its coroutines, down to where it was spawned. If it is the current task, its thread must have been
    /// saved.
    pub(crate) fn traceback_of(&mut self, task: Gc<Task>) -> Vec<u8> {
        [self.frames_of(task), self.scheduler.origins.line(task.origin())].concat()
    }

    fn frames_of(&mut self, task: Gc<Task>) -> Vec<u8> {
        if !task.state.get().has_ended() {
            return self.peek(task, |vm, thread| vm.traceback(thread.chain_frames().map(|(_, frame)| frame)));
        }
        let recorded = task.rare_if_any().map(|rare| rare.traceback.borrow().clone());
        recorded.filter(|text| !text.is_empty()).unwrap_or_else(|| self.traceback(std::iter::empty()))
    }

    fn plain_activity_of(&self, task: Gc<Task>) -> &'static str {
        let tie = self.tie_of(task).filter(|_| task.state.get().is_waiting());
        tie.map_or(task.state.get().activity(), crate::scheduler::Tie::activity)
    }

    fn activity_of(&mut self, task: Gc<Task>) -> String {
        let activity = self.plain_activity_of(task);
        if let Some(library) = task.awaited_library().map(|index| self.heap.libraries.get(index)) {
            let (name, holder) =
                (String::from_utf8_lossy(traceback::clipped(&library.name)).into_owned(), library.holders[0]);
            return format!("waiting for the library '{name}', which {} holds", self.title_of(holder));
        }
        match task.awaited_task().filter(|awaited| awaited.owner().is_none()) {
            Some(awaited) => format!("{activity} {}", self.title_of(awaited)),
            None => activity.into(),
        }
    }

    /// Every task, what it waits for and where. Charges nothing. The current task's thread must have been saved, as it
    /// is between two polls.
    pub fn dump_tasks(&mut self) -> Vec<u8> {
        let (mut groups, mut positions) = (Vec::<Group>::new(), HashMap::new());
        for task in self.heap.tasks.oldest_first() {
            // Finding the names for a traceback is slow, so it is done once for each distinct stack.
            let places: Vec<_> = self.peek(task, |_, thread| {
                let function = |value: Value| value.as_closure().map_or(value.bits(), |own| own.proto.address() as u64);
                let place = |frame: crate::frame::Frame| (function(frame.function()), traceback::current_line(frame));
                thread.chain_frames().map(|(_, frame)| place(frame)).collect()
            });
            self.note_searched(8 * places.len());
            let position = *positions.entry((self.plain_activity_of(task), places)).or_insert(groups.len());
            if position == groups.len() {
                let traceback = self.frames_of(task);
                groups.push(Group { members: Vec::new(), activity: self.activity_of(task), traceback });
            }
            groups[position].members.push(task);
        }
        let describe = |Group { members, activity, traceback }: Group| {
            let mut heading = members.iter().take(NAMED_IN_GROUP).map(|task| self.title_of(*task)).collect::<Vec<_>>();
            heading.extend((members.len() > NAMED_IN_GROUP).then(|| "...".into()));
            let heading = match members.len() {
                1 => format!("{}: {activity}\n", heading[0]),
                count => format!(
                    "{count} tasks ({}): {}\n",
                    heading.join(", "),
                    if members[0].state.get() == State::Joining { State::Joining.activity() } else { &activity }
                ),
            };
            let origins: BTreeSet<_> = members.iter().map(|task| task.origin()).collect();
            let origins =
                origins.into_iter().take(NAMED_IN_GROUP).flat_map(|origin| self.scheduler.origins.line(origin));
            [heading.into_bytes(), traceback, origins.collect()].concat()
        };
        groups.into_iter().map(describe).collect::<Vec<_>>().join(&b"\n\n"[..])
    }

    pub(crate) fn error_text(&mut self, error: Value) -> Vec<u8> {
        match (error.as_string(), error.as_number()) {
            (Some(text), _) => text.bytes().to_vec(),
            (_, Some(number)) => crate::format::NumberText::new(number).as_bytes().to_vec(),
            _ => format!("(error object is a {} value)", error.tag().type_name()).into(),
        }
    }

    /// An error that can describe itself runs Lua code to do so, which takes a task.
    pub(crate) fn report_failure(&mut self, task: Gc<Task>) {
        static REPORTING: Native = native!("__tostring", describe_and_report).hidden();
        let error = task.value();
        if error.as_string().is_some() || self.metamethod(error, Event::ToString).is_nil() {
            return self.write_report(task, error);
        }
        let mut argument = Value::from(task);
        self.spawn((&REPORTING).into(), crate::value::Slot::new(&raw mut argument), 1, false);
    }

    fn write_report(&mut self, task: Gc<Task>, error: Value) {
        let heading = format!("neap: {} failed: ", self.title_of(task)).into_bytes();
        let text = [heading, self.error_text(error), b"\n".into(), self.traceback_of(task), b"\n".into()].concat();
        self.flush_output();
        (self.options.console.report)(self, &text);
    }
}

/// Its argument is a task that has failed.
fn describe_and_report(call: &mut Call<'_>) -> Result<Flow> {
    fn failed_task(call: &Call<'_>) -> Option<Gc<Task>> {
        call.get(0).raw.as_task().filter(|task| matches!(task.body(), crate::scheduler::task::Body::Value))
    }
    let error = crate::api::Value::new(failed_task(call).map_or(Value::NIL, Gc::<Task>::value));
    let at = call.prepare_call(call.metamethod(error, Event::ToString));
    call.push(error);
    call.protected_call_then(at, false, |call| {
        let text = Some(call.take_result().raw).filter(|text| !call.has_failed() && text.as_string().is_some());
        if let Some(task) = failed_task(call) {
            call.vm.write_report(task, text.unwrap_or(task.value()));
        }
        Ok(Flow::returning(0))
    })
}
