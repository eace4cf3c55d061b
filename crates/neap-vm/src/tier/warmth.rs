//! When a function is compiled, and how a frame gets into its code.

use super::code::{FOLLOWS_C, call_plainly};
use super::feedback::{Note, OFTEN_RESUMED};
use super::{Code, Effort, Jit, LinkSpec, Refusal, Snapshot, Warmup, waste};
use crate::frame::Outcome;
use crate::function::Proto;
use crate::heap::{Gc, Header, Heap};
use crate::site::{Pc, is_call, seen};
use crate::thread::Next;
use crate::value::Slot;
use crate::{Vm, interpreter};
use neap_compiler::bytecode::Op;
use std::cell::Cell;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// Calls, back edges or exits that make one unit of shared heat.
const CALLS_PER_TICK: i32 = 64;
const TURNS_PER_TICK: u32 = 256;
const EXITS_PER_TICK: u32 = 32;
/// Units of heat at which a function is first compiled. Each recompilation needs a quarter as much again.
const HOT: u32 = 3;
/// With more exits than this per sample, and nothing new in the feedback, the feedback is no longer trusted.
const TOLERABLE_EXITS: u32 = 16;
/// Longer functions stay interpreted, which also bounds the pause for a snapshot.
const MAX_COMPILED: usize = 100_000;
/// The last version trusts no feedback, so it has no need of another.
const MAX_VERSIONS: u32 = 40;
const OFTEN_FAILED: u32 = 3;
/// Of the heat that a function needs.
const MAX_DOUBLINGS: u32 = 16;

/// A sample stands for at least some 20 µs. Full effort takes about three times as long as the last compilation did.
const COMPILE_TIME_PER_SAMPLE: Duration = Duration::from_micros(7);
const MIN_SAMPLES: u32 = 32;

/// A snapshot goes stale in the queue, so each function that is ahead doubles what it takes to be offered.
fn backlog(jit: &Jit) -> u32 {
    jit.compiler.backlog().min(MAX_DOUBLINGS)
}

/// In a call's operand, above the count of resumptions.
const WAY_SHIFT: u32 = 8;

/// Why a function may be due to be compiled.
#[derive(Clone, Copy, PartialEq)]
enum Reason {
    /// It has run in the interpreter.
    Heat,
    /// Its code has run for long.
    Time,
}

/// One isolate's feedback and code for one function.
#[derive(Default)]
pub struct Warmth {
    pub(super) notes: HashMap<u32, Note, foldhash::fast::FixedState>,
    /// The last is in use. Native frames may still be running the others.
    installed: Vec<Installed>,
    pub(super) version: u32,
    /// How much feedback there was when it was last added to the shared profile.
    pub(super) contributed: Option<usize>,
    /// Both since the code was installed.
    exits: u32,
    samples: u32,
    /// Snapshots since then that held nothing new. Each doubles the wait for the next, as a long function's is costly.
    vain_snapshots: u32,
    /// How often each guard that no feedback covers has failed.
    blames: HashMap<u64, u32, foldhash::fast::FixedState>,
}

struct Installed {
    code: Arc<Code>,
    links: Box<[Cell<usize>]>,
}

impl Warmth {
    pub fn trace(&self, heap: &mut Heap) {
        self.notes.values().for_each(|note| note.trace(heap));
        self.installed.iter().for_each(|installed| installed.trace(heap));
    }

    pub(super) fn blamed(&self) -> impl Iterator<Item = u64> {
        self.blames.iter().filter(|(_, failures)| **failures >= OFTEN_FAILED).map(|(blame, _)| *blame)
    }
}

impl Installed {
    fn trace(&self, heap: &mut Heap) {
        let is_object =
            |(spec, _): &(&LinkSpec, _)| !matches!(spec, LinkSpec::Sites | LinkSpec::Entry | LinkSpec::Scratch);
        for (_, link) in self.code.links.iter().zip(&self.links).filter(is_object) {
            // SAFETY: `Vm::link` made every other kind from an object.
            heap.mark(unsafe { Gc::<Header>::from_address(link.get()) });
        }
    }
}

/// Counts a back edge, and tells whether its count had run out. The high half of the cache is the loop's way in.
#[inline(always)]
pub fn cool_loop(pc: Pc) -> bool {
    let has_run_out = pc.cache.get() as u32 == 0;
    if !has_run_out {
        pc.cache.update(|heat| heat - 1);
    }
    has_run_out
}

impl Vm {
    #[inline(always)]
    pub(crate) fn is_compiled(&self, proto: Gc<Proto>) -> bool {
        proto.entry.get() != 0
    }

    /// `way` is the number of arguments, or the negated number of a way back in.
    #[inline(always)]
    pub(crate) fn enter_compiled(&mut self, proto: Gc<Proto>, base: Slot, way: isize) -> Outcome {
        let trampoline = if FOLLOWS_C { call_plainly } else { self.trampoline };
        // SAFETY: `install` set the entry, the links and the trampoline from one `Code`, which the prototype keeps.
        unsafe { trampoline(self, base, way, proto.links.get(), proto.entry.get()) }
    }

    fn warmup(&self) -> Option<Warmup> {
        self.options.jit.as_ref().map(|jit| jit.warmup)
    }

    /// Counts a call of a function that is not compiled, and tells whether it now is.
    #[inline(always)]
    pub(crate) fn warm_call(&mut self, proto: Gc<Proto>) -> bool {
        proto.heat.update(|heat| heat - 1);
        proto.heat.get() < 0 && self.call_count_ran_out(proto)
    }

    #[cold]
    fn call_count_ran_out(&mut self, proto: Gc<Proto>) -> bool {
        let is_first = !proto.has_body();
        if is_first {
            self.begin_running(proto);
        }
        if proto.is_gated() {
            proto.heat.set(0);
            return false;
        }
        proto.heat.set(match self.warmup() {
            Some(Warmup::Background) => CALLS_PER_TICK,
            Some(Warmup::Hasty) => 1,
            Some(Warmup::Eager) | None => i32::MAX,
        });
        // One call says nothing, however many isolates make it. But another may have had the function compiled.
        if is_first && self.warmup() == Some(Warmup::Background) {
            self.compile_if(proto, Reason::Heat, |_, _| false);
        } else {
            self.tick(proto);
        }
        self.is_compiled(proto)
    }

    /// The function is about to run for the first time in this isolate.
    pub(crate) fn begin_running(&mut self, proto: Gc<Proto>) {
        proto.make_body(&mut self.heap);
        if let Some(report) = self.options.jit.as_ref().and_then(|jit| jit.report.as_ref()) {
            report.add(&proto.shared);
        }
    }

    /// Gives the way into compiled code from this back edge, which has just been taken.
    pub(crate) fn warm_loop(&mut self, base: Slot, pc: Pc) -> Option<usize> {
        if pc.cache.get() == 0 {
            pc.cache.set(match self.warmup() {
                Some(Warmup::Background) => TURNS_PER_TICK,
                Some(Warmup::Hasty) => 2,
                Some(Warmup::Eager) | None => u32::MAX,
            } as u64);
            if pc.has_seen(seen::HIT) {
                self.tick(base.proto());
            }
            pc.see(seen::HIT);
        }
        Some((pc.cache.get() >> u32::BITS) as usize)
            .filter(|&way| way != 0 && !self.is_stepping() && self.can_reenter(base))
    }

    /// Compiled code knows from the bytecode which of its locals a call may change. A frame that begins there leaves
    /// when the debug library makes that untrue, so it is enough to keep it from coming back.
    #[inline(always)]
    fn can_reenter(&self, base: Slot) -> bool {
        self.is_compiled(base.proto()) && !(self.has_unseen_assignments && self.thread.has_open_upvalues(base))
    }

    /// Runs the rest of a frame in compiled code, from the head of the loop whose back edge is at `pc`.
    pub(crate) fn enter_loop(&mut self, base: Slot, pc: Pc, way: usize) -> Option<Outcome> {
        let (proto, thread) = (base.proto(), self.thread);
        let end = base.at(proto.extent.get());
        if end <= self.stack_end {
            return Some(self.reenter(base, way));
        }
        thread.save(base, base.at(proto.frame_size), Next::Run(pc.jump()));
        self.grow_stack(end).then_some(Outcome::UNWIND)
    }

    #[inline(always)]
    fn reenter(&mut self, base: Slot, way: usize) -> Outcome {
        // The prototype is at hand. Asking the link would slow every resume.
        let (proto, mut origin) = (base.proto(), base);
        if proto.is_vararg {
            std::hint::cold_path();
            origin = base.origin();
        }
        self.noting_return(origin, |vm| vm.enter_compiled(proto, base, -(way as isize)))
    }

    /// Goes on with a frame whose call at `pc` has returned to the driver.
    #[inline(always)]
    pub(crate) fn resume_after_call(&mut self, base: Slot, pc: Pc) -> Outcome {
        let way = pc.operand() >> WAY_SHIFT;
        if way != 0 && self.can_reenter(base) && base.at(base.proto().extent.get()) <= self.stack_end {
            return self.reenter(base, way);
        }
        if self.is_resuming && self.options.jit.is_some() {
            self.resumed_without_code(base, pc);
        }
        interpreter::run(self, base, pc.next())
    }

    #[inline(never)]
    fn resumed_without_code(&mut self, base: Slot, pc: Pc) {
        if pc.operand() < OFTEN_RESUMED {
            Vm::note_resumed(base, pc);
        } else if pc.operand() == OFTEN_RESUMED {
            self.count_exit(base.proto(), 0);
        }
    }

    /// The function's code, if it has any, was not good for something.
    pub(super) fn count_exit(&mut self, proto: Gc<Proto>, blame: u64) {
        let exits = {
            let mut warmth = proto.body().warmth.borrow_mut();
            if blame != 0 {
                *warmth.blames.entry(blame).or_default() += 1;
            }
            warmth.exits = warmth.exits.wrapping_add(1);
            warmth.exits
        };
        if exits.is_multiple_of(EXITS_PER_TICK) || self.warmup() == Some(Warmup::Hasty) {
            let counted = if self.warmup() == Some(Warmup::Hasty) { 1 } else { EXITS_PER_TICK };
            proto.shared.exits.fetch_add(counted.into(), Relaxed);
            self.tick(proto);
        }
    }

    /// The budget has run out in the function's code, which happens in proportion to the time spent there. Code
    /// that was compiled in haste and has since run for longer than compiling takes is compiled with more effort.
    pub(super) fn sample(&mut self, proto: Gc<Proto>) {
        let quality = {
            let mut warmth = proto.body().warmth.borrow_mut();
            warmth.samples = warmth.samples.saturating_add(1);
            warmth.installed.last().map(|installed| installed.code.quality)
        };
        let Some(quality) = quality.filter(|quality| quality.is_frugal) else { return };
        self.compile_if(proto, Reason::Time, |jit, _| {
            let (samples, wanted) = (
                proto.shared.samples.fetch_add(1, Relaxed),
                MIN_SAMPLES + quality.compile_time.div_duration_f32(COMPILE_TIME_PER_SAMPLE) as u32,
            );
            let is_due = jit.warmup == Warmup::Background && samples >= wanted && samples >> backlog(jit) >= wanted;
            if is_due {
                proto.shared.is_scorching.store(true, Relaxed);
            }
            is_due
        });
    }

    /// Adds a unit of heat, and compiles if that is enough.
    fn tick(&mut self, proto: Gc<Proto>) {
        let vain = proto.body().warmth.borrow().vain_snapshots;
        self.compile_if(proto, Reason::Heat, |jit, version| {
            let (heat, hot) =
                (proto.shared.heat.fetch_add(1, Relaxed), (0..version).fold(HOT, |hot, _| hot + hot.div_ceil(4)));
            match jit.warmup {
                Warmup::Eager => version == 0,
                Warmup::Hasty => heat >= 2,
                Warmup::Background => heat >> vain >= hot && heat >> (backlog(jit) + waste::doublings()) >= hot,
            }
        });
    }

    /// Installs newer code if there is any. Otherwise compiles if `is_due`, which is told the current version.
    fn compile_if(&mut self, proto: Gc<Proto>, reason: Reason, is_due: impl FnOnce(&Jit, u32) -> bool) {
        let Some(jit) = self.options.jit.as_ref().filter(|_| !proto.is_gated()) else { return };
        let (shared, version) = (&proto.shared, proto.shared.version.load(Relaxed));
        if version == proto.body().warmth.if_made().map_or(0, |warmth| warmth.borrow().version) {
            if !is_due(jit, version) || version >= MAX_VERSIONS || shared.is_queued.swap(true, Relaxed) {
                return;
            }
            if proto.function().code.len() > MAX_COMPILED {
                return shared.publish(Err(Refusal::TooLong));
            }
            let effort = match jit.warmup {
                // So that tests meet each kind of code.
                Warmup::Hasty => Effort::ALL[(shared.function.code.len() + version as usize) % Effort::ALL.len()],
                _ if shared.is_scorching.load(Relaxed) => Effort::Full,
                _ if backlog(jit) > 0 => Effort::Least,
                _ => Effort::Usual,
            };
            let trusts = jit.warmup != Warmup::Eager && version + 1 < MAX_VERSIONS && !shared.is_doubted.load(Relaxed);
            let mut snapshot = Snapshot::of(proto, version, effort, trusts);
            if reason == Reason::Heat && shared.fingerprint.load(Relaxed) == snapshot.fingerprint() {
                // The same code would come out, so whatever keeps failing is not in the feedback.
                let mut warmth = proto.body().warmth.borrow_mut();
                if !trusts || warmth.exits / TOLERABLE_EXITS <= warmth.samples {
                    warmth.vain_snapshots = MAX_DOUBLINGS.min(warmth.vain_snapshots + 1);
                    return shared.rest();
                }
                shared.is_doubted.store(true, Relaxed);
                snapshot.trusts_feedback = false;
            }
            shared.fingerprint.store(snapshot.fingerprint(), Relaxed);
            if jit.warmup == Warmup::Background {
                waste::note_submitted();
                return jit.compiler.submit(snapshot);
            }
            shared.publish(jit.compiler.compile(&snapshot));
        }
        self.install(proto);
    }

    fn install(&mut self, proto: Gc<Proto>) {
        let version = proto.shared.version.load(Relaxed);
        let Some(code) = proto.shared.learnt().newest.clone() else { return };
        let body = proto.body();
        let links: Box<[_]> = code.links.iter().map(|spec| Cell::new(self.link(proto, &code, spec))).collect();
        let mut warmth = body.warmth.borrow_mut();
        let old_ways = warmth.installed.last().into_iter().flat_map(|old| &old.code.ways).map(|pc| (0, pc));
        for (way, &pc) in old_ways.chain((1..).zip(&code.ways)) {
            let site = &body.sites[pc as usize];
            if is_call(site.op) {
                site.set_operand(way << WAY_SHIFT | OFTEN_RESUMED);
            } else {
                assert!(matches!(site.op, Op::Loop | Op::ForLoop));
                site.cache.set((way as u64) << u32::BITS);
            }
        }
        (warmth.version, warmth.exits, warmth.samples, warmth.vain_snapshots) = (version, 0, 0, 0);
        self.compiled_functions += u64::from(warmth.installed.is_empty());
        waste::note_installed();
        self.trampoline = code.trampoline;
        proto.entry.set(code.entry);
        proto.links.set(links.as_ptr().cast());
        proto.extent.set(code.extent);
        proto.heat.set(0);
        let installed = Installed { code, links };
        if self.heap.needs_barrier(proto) {
            installed.trace(&mut self.heap);
        }
        warmth.installed.push(installed);
    }

    fn link(&mut self, proto: Gc<Proto>, code: &Code, spec: &LinkSpec) -> usize {
        match spec {
            LinkSpec::Owner => proto.address(),
            LinkSpec::Scratch => 0,
            LinkSpec::Entry => code.entry,
            LinkSpec::Sites => proto.code.get().address(),
            LinkSpec::String(bytes) => self.heap.string(bytes).address(),
            LinkSpec::Shape(names) => {
                let names: Vec<_> = names.iter().map(|name| self.heap.string(name)).collect();
                self.heap.shape_of(names).address()
            }
        }
    }
}

/// Stands in until the first code is installed.
pub extern "C" fn no_trampoline(_: &mut Vm, _: Slot, _: isize, _: *const usize, _: usize) -> Outcome {
    unreachable!("no function has been compiled")
}
