//! Samples the stack every so many reductions.
//!
//! A sample is a trap, as for the collector: it makes a check fail and leaves the slice as it was. Every tier checks at
//! the same points, so the profile is the same on each.

use crate::frame::Frame;
use crate::heap::Gc;
use crate::scheduler::Task;
use crate::scheduler::random::Random;
use crate::thread::{Next, Thread};
use crate::value::Value;
use crate::{Vm, traceback};
use hashbrown::HashMap;
use neap_compiler::Function;
use std::sync::Arc;

/// Reductions between samples, on average. It varies, or it would keep step with some loops.
const MEAN_INTERVAL: usize = 500;
/// The innermost frames that a sample keeps.
const MAX_DEPTH: usize = 200;
const MAX_NAME: usize = 200;

/// A call stack, outermost first, and the reductions spent with just that stack.
#[derive(Debug)]
pub struct Sample {
    pub stack: Vec<Arc<[u8]>>,
    pub reductions: u64,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    /// The address of a function's code, or of a built-in.
    Function(usize),
    Text(Vec<u8>),
}

#[derive(Default)]
struct Label {
    name: Option<Vec<u8>>,
    /// Whether a caller has been asked for its name, which is slow.
    has_asked: bool,
    /// Held so that no other function gets its address.
    code: Option<Arc<Function>>,
}

pub struct Profiler {
    /// Reductions spent at the last sample, and at the next.
    last: u64,
    next: u64,
    random: Random,
    labels: Vec<Label>,
    positions: HashMap<Key, usize>,
    /// Each stack has its innermost label first.
    totals: HashMap<Vec<usize>, u64>,
    /// The current task's first function, which has no frame once the task has ended.
    root: Option<usize>,
}

impl Profiler {
    pub fn new(spent: u64) -> Profiler {
        let (labels, positions, totals) = Default::default();
        Profiler { last: spent, next: spent + 1, random: Random::new(0), labels, positions, totals, root: None }
    }

    pub fn begin_turn(&mut self, vm: &mut Vm) {
        let first = vm.thread.chain().last().map_or(Value::NIL, |thread| thread.stack.get().get());
        self.root = first.is_function().then(|| self.function_label(vm, first));
        self.ask_for_trap(vm);
    }

    /// At a check that has failed, or in a built-in that has paused.
    pub fn sample_if_due(&mut self, vm: &mut Vm, task: Gc<Task>) {
        let spent = vm.heap.meter.spent();
        if spent >= self.next {
            // If built-ins have gone past the point, the call that is about to begin is not to blame.
            let is_late = spent > self.next && matches!(vm.thread.next(), Next::Call);
            let stack = self.stack_of(vm, vm.thread, is_late.into());
            self.add(stack, task, spent);
        }
        self.ask_for_trap(vm);
    }

    /// Built-ins may have gone past the point with no check since.
    pub fn end_turn(&mut self, vm: &mut Vm, task: Gc<Task>) {
        let spent = vm.heap.meter.spent();
        if spent > self.next {
            let stack = match task.state.get().has_ended() {
                true => self.root.into_iter().collect(),
                false => vm.peek(task, |vm, thread| self.stack_of(vm, thread, 0)),
            };
            self.add(stack, task, spent);
        }
    }

    fn ask_for_trap(&self, vm: &mut Vm) {
        vm.heap.meter.trap_after(self.next.saturating_sub(vm.heap.meter.spent()) as i64);
    }

    fn stack_of(&mut self, vm: &Vm, thread: Gc<Thread>, skipped: usize) -> Vec<usize> {
        let mut frames = thread.chain_frames().skip(skipped).map(|(_, frame)| frame).filter(|frame| frame.is_visible());
        let mut stack: Vec<_> = frames.by_ref().take(MAX_DEPTH).map(|frame| self.frame_label(vm, frame)).collect();
        stack.extend(frames.next().map(|_| self.text_label(b"(deeper)".into())));
        stack
    }

    fn add(&mut self, mut stack: Vec<usize>, task: Gc<Task>, spent: u64) {
        if stack.is_empty() {
            stack.extend(self.root);
        }
        if let Some(name) = task.rare_if_any().and_then(|rare| rare.name.get()) {
            stack.push(self.text_label([b"task \"", shortened(name.bytes()), b"\""].concat()));
        }
        *self.totals.entry(stack).or_default() += spent - self.last;
        (self.last, self.next) = (spent, spent + (MEAN_INTERVAL / 2 + self.random.below(MEAN_INTERVAL)) as u64);
    }

    fn label(&mut self, key: Key, make: impl FnOnce() -> Label) -> usize {
        *self.positions.entry(key).or_insert_with(|| {
            self.labels.push(make());
            self.labels.len() - 1
        })
    }

    fn text_label(&mut self, text: Vec<u8>) -> usize {
        self.label(Key::Text(text.clone()), || Label { name: Some(text), ..Label::default() })
    }

    fn function_label(&mut self, vm: &Vm, function: Value) -> usize {
        if let Some(native) = function.as_native() {
            let name = || Some(if native.name.is_empty() { "?" } else { native.name }.into());
            return self
                .label(Key::Function(&raw const *native as usize), || Label { name: name(), ..Label::default() });
        }
        let proto = function.as_closure().expect("it is a function").proto;
        let code = &proto.shared.function;
        self.label(Key::Function(Arc::as_ptr(code) as usize), || Label {
            name: if code.first_line == 0 { Some(b"main chunk".into()) } else { vm.global_name(function) },
            has_asked: false,
            code: Some(code.clone()),
        })
    }

    /// A function keeps the first name that it is seen with.
    fn frame_label(&mut self, vm: &Vm, frame: Frame) -> usize {
        let position = self.function_label(vm, frame.function());
        let label = &mut self.labels[position];
        let is_called_by_lua = frame.link().pc().is_some() && !traceback::is_tail_called(frame);
        if label.name.is_none() && is_called_by_lua && !std::mem::replace(&mut label.has_asked, true) {
            label.name = traceback::function_name(frame).map(|origin| origin.name);
        }
        position
    }

    /// The samples add up to all that has been spent, and are in the order of their text.
    pub fn finish(mut self, spent: u64) -> Vec<Sample> {
        let rest = vec![self.text_label(b"(after the last sample)".into())];
        self.totals.extend((spent > self.last).then_some((rest, spent - self.last)));
        let texts: Vec<_> = self.labels.iter().map(Label::text).collect();
        let mut merged = std::collections::BTreeMap::<Vec<_>, u64>::new();
        for (stack, reductions) in self.totals {
            *merged.entry(stack.iter().rev().map(|&label| texts[label].clone()).collect()).or_default() += reductions;
        }
        merged.into_iter().map(|(stack, reductions)| Sample { stack, reductions }).collect()
    }
}

impl Label {
    fn text(&self) -> Arc<[u8]> {
        let name = self.name.as_deref().unwrap_or(b"function");
        let Some(code) = &self.code else { return name.into() };
        let line = if code.first_line == 0 { String::new() } else { format!(":{}", code.first_line) };
        [shortened(name), b" (", &code.short_source(), line.as_bytes(), b")"].concat().into()
    }
}

fn shortened(name: &[u8]) -> &[u8] {
    &name[..name.len().min(MAX_NAME)]
}
