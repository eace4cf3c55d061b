//! Walks a function's bytecode forwards, and writes Cranelift's IR for it and for the functions that it inlines.
//!
//! J1. At the start of each instruction, memory and the [`State`] together describe exactly the stack that the
//!     interpreter would have, but for dead slots. So any instruction can be an exit, and a call has only to flush.
//! J2. An instruction's guards all come before it changes a slot or has an effect.
//! J3. A register that an upvalue may point at is written through to memory.
//! J4. A call site's feedback chooses what to guess, never what is true. Every guess has a guard.
//!
//! Lua's optimisations happen during the walk, on the state, and there is no IR of our own between the bytecode and
//! Cranelift's. When a loop's back edge disagrees with what its head assumed, the walk starts again with less assumed.
//! That costs little beside Cranelift's own time.

mod allocation;
mod arithmetic;
mod budget;
mod calls;
mod closures;
mod comparisons;
mod entry;
mod exits;
mod field_stores;
mod fields;
mod flow;
mod inlining;
mod instructions;
mod intrinsics;
mod items;
mod iteration;
mod lookup;
mod loops;
mod metamethods;
mod pairs;
mod slots;
mod strings;
mod switches;
mod values;
mod varargs;

use crate::analysis::Analysis;
use crate::emit::{self, Emitter};
use crate::state::{Link, State};
use cranelift_codegen::ir::{Block, Function, UserFuncName, Value};
use neap_compiler::bytecode::Instruction;
use neap_vm::tier::abi::{self, Exit, FrameLink, HEADER, Helper};
use neap_vm::tier::{Effort, LinkSpec, Profile, SiteProfile, Snapshot};
use std::cell::{Cell, OnceCell};
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

/// If the walk writes more, the function stays interpreted: Cranelift's time grows faster than this does.
const MAX_EMITTED: usize = 60_000;
/// Of a longer main chunk, which is mostly run once, only the loops are compiled.
const MAX_WHOLE_CHUNK: usize = 2000;
/// Older facts are forgotten, since each branch copies them all and each merge compares them all.
const MAX_FACTS: usize = 256;

/// What a function may spend on making its code faster.
struct Allowance {
    /// Until the walk has written this much, it does long lookups inline.
    room: usize,
    room_in_loops: usize,
    /// The most instructions of one callee that are inlined, and of all but the tiny ones.
    callee: usize,
    callees: usize,
}

impl Allowance {
    fn of(effort: Effort) -> Allowance {
        match effort {
            Effort::Least => Allowance { room: 0, room_in_loops: 1000, callee: 24, callees: 60 },
            Effort::Usual => Allowance { room: 500, room_in_loops: 3000, callee: 48, callees: 160 },
            Effort::Full => Allowance { room: 12_000, room_in_loops: 16_000, callee: 90, callees: 500 },
        }
    }
}

pub struct Translation {
    pub function: Function,
    pub links: Vec<LinkSpec>,
    pub ways: Vec<u32>,
    pub extent: u16,
    pub is_frugal: bool,
    pub has_only_loops: bool,
    /// The code holds their addresses.
    pub exits: Vec<Arc<Exit>>,
}

/// The current block has ended, and nothing follows on this path.
struct Gone;

type Map<K, V> = HashMap<K, V, foldhash::fast::FixedState>;

type Emitted<T = ()> = Result<T, Gone>;

/// A block that has not ended yet, with what is known at its end.
struct Edge {
    block: Block,
    state: State,
}

/// A function whose bytecode is being walked.
struct Activation<'s> {
    profile: &'s Profile,
    analysis: &'s Analysis,
    /// The slot of its first argument, and that of its first register. They differ in an inlined vararg function.
    origin: usize,
    base: usize,
    pc: usize,
    /// Where it returns to in [`Translator::sinks`]. `None` if that is the compiled function's own caller.
    sink: Option<usize>,
    /// An inlined tail call has taken its frame.
    is_replaced: bool,
    /// Jumps to instructions that the walk has not reached.
    ahead: BTreeMap<usize, Vec<Edge>>,
    heads: Map<usize, loops::Head>,
    peeling: Option<loops::Peeling>,
}

/// An inlined call, waiting for its results.
struct Sink {
    first: usize,
    wanted: u8,
    link: FrameLink,
    edges: Vec<Edge>,
}

struct Translator<'s, 'f> {
    emit: Emitter<'f>,
    snapshot: &'s Snapshot,
    analyses: &'s [OnceCell<Analysis>],
    plans: &'f mut loops::Plans,
    state: State,
    /// The compiled function, then what is being inlined into it.
    activations: Vec<Activation<'s>>,
    sinks: Vec<Sink>,
    /// Where failed guards gather, in an instruction that has a slow path of its own. Otherwise they exit.
    slow: Option<Vec<Edge>>,
    is_choosing: bool,
    vm: Value,
    base: Value,
    link_table: Value,
    links: Vec<LinkSpec>,
    link_numbers: Map<LinkSpec, Link>,
    exits: exits::Exits,
    /// The instruction and the block of each way back in.
    ways: Vec<(u32, Block)>,
    shortcuts: Vec<switches::Shortcut>,
    /// One past the highest slot in use.
    extent: usize,
    inlined_instructions: usize,
    allowance: Allowance,
    /// More effort would have made faster code.
    is_frugal: Cell<bool>,
    has_only_loops: bool,
    makes_calls: bool,
    /// What each shared check of the budget asks for so far.
    batches: Map<Value, u32>,
    /// By tag: a guard that it is not nil, and the run in which that stands. A later guard may tighten it.
    loose_guards: Map<Value, (Value, u32)>,
    last_number: u32,
}

pub fn translate(snapshot: &Snapshot, host: emit::Host) -> Option<Translation> {
    let root = &snapshot.profiles[0];
    let is_long_chunk = root.function.first_line == 0 && root.sites.len() > MAX_WHOLE_CHUNK;
    let attempts = [(snapshot.effort, false), (Effort::Least, false), (snapshot.effort, true), (Effort::Least, true)];
    let has_loops = root.sites.iter().enumerate().any(|(pc, _)| loops::is_hot_back_edge(root, pc));
    let suits =
        |&(_, has_only_loops): &(Effort, bool)| if has_only_loops { has_loops } else { !is_long_chunk || !has_loops };
    attempts
        .into_iter()
        .filter(suits)
        .find_map(|(effort, has_only_loops)| translate_with(snapshot, host, effort, has_only_loops))
}

fn translate_with(snapshot: &Snapshot, host: emit::Host, effort: Effort, has_only_loops: bool) -> Option<Translation> {
    let analyses: Vec<_> = snapshot.profiles.iter().map(|_| OnceCell::new()).collect();
    let mut plans = loops::Plans::default();
    loop {
        let mut function = Function::with_name_signature(UserFuncName::default(), emit::compiled_signature());
        let mut emit = Emitter::new(&mut function, host);
        let [vm, base, way, link_table] = emit.parameters();
        let mut translator = Translator {
            exits: exits::Exits::new(&mut emit),
            emit,
            snapshot,
            analyses: &analyses,
            plans: &mut plans,
            state: State::on_entry(0),
            activations: Vec::new(),
            sinks: Vec::new(),
            slow: None,
            is_choosing: false,
            vm,
            base,
            link_table,
            links: neap_vm::tier::FIRST_LINKS.into(),
            link_numbers: Map::default(),
            ways: Vec::new(),
            shortcuts: Vec::new(),
            extent: 0,
            inlined_instructions: 0,
            allowance: Allowance::of(effort),
            is_frugal: Cell::new(false),
            has_only_loops,
            makes_calls: false,
            batches: Map::default(),
            loose_guards: Map::default(),
            last_number: 0,
        };
        translator.whole_function(way);
        translator.complete_shortcuts();
        let Translator { links, ways, extent, exits, is_frugal, .. } = translator;
        if function.dfg.num_insts() > MAX_EMITTED || extent > HEADER + abi::MAX_EXTENT {
            return None;
        }
        if plans.are_settled() {
            let ways = ways.into_iter().map(|(pc, _)| pc).collect();
            return Some(Translation {
                function,
                links,
                ways,
                extent: (extent - HEADER) as u16,
                exits: exits.tables,
                is_frugal: is_frugal.get(),
                has_only_loops,
            });
        }
    }
}

impl<'s> Translator<'s, '_> {
    fn analysis(&self, profile: usize) -> &'s Analysis {
        self.analyses[profile].get_or_init(|| Analysis::of(&self.snapshot.profiles[profile].function))
    }

    /// Walks a function from its start, where the current block and state stand.
    fn walk(&mut self, profile: usize, origin: usize, base: usize, sink: Option<usize>) {
        let (analysis, profile) = (self.analysis(profile), &*self.snapshot.profiles[profile]);
        self.extent = self.extent.max(base + usize::from(profile.function.frame_size));
        let (ahead, heads) = (BTreeMap::from([(0, vec![self.park()])]), Map::default());
        self.activations.push(Activation {
            profile,
            analysis,
            origin,
            base,
            pc: 0,
            sink,
            is_replaced: false,
            peeling: None,
            ahead,
            heads,
        });
        if self.has_only_loops && self.is_in_root() {
            self.reach_loops();
        }
        let outer_slow = self.slow.take();
        while self.emit.cursor.func.dfg.num_insts() <= MAX_EMITTED
            && let Some((pc, mut edges)) = self.current_mut().ahead.pop_first()
        {
            self.current_mut().pc = pc;
            edges.iter_mut().for_each(|edge| self.drop_dead(&mut edge.state));
            if self.merge(edges).is_ok() {
                self.state.facts.drain(..self.state.facts.len().saturating_sub(MAX_FACTS));
                self.store_captured();
                self.enter_loop_head();
                self.instruction();
            }
        }
        self.slow = outer_slow;
        self.activations.pop();
    }

    fn current(&self) -> &Activation<'s> {
        self.activations.last().expect("a function is being walked")
    }

    fn current_mut(&mut self) -> &mut Activation<'s> {
        self.activations.last_mut().expect("a function is being walked")
    }

    fn is_in_root(&self) -> bool {
        self.activations.len() == 1
    }

    fn function(&self) -> &'s neap_compiler::Function {
        &self.current().profile.function
    }

    fn pc(&self) -> usize {
        self.current().pc
    }

    fn op(&self) -> Instruction {
        self.function().code[self.pc()]
    }

    fn site(&self) -> &'s SiteProfile {
        &self.current().profile.sites[self.pc()]
    }

    /// The site's feedback, or `guess` if it has none.
    fn seen_or(&self, guess: u8) -> u8 {
        if self.site().seen == 0 { guess } else { self.site().seen }
    }

    /// Whether a long sequence is worth its compile time here, when a call to a helper would do.
    fn has_room(&self) -> bool {
        let is_in_loop = |frame: &Activation| frame.analysis.is_in_loop[frame.pc];
        let limit =
            if self.activations.iter().any(is_in_loop) { self.allowance.room_in_loops } else { self.allowance.room };
        let (is_warm, fits) = (!self.emit.is_cold(self.emit.block()), self.emit.cursor.func.dfg.num_insts() < limit);
        self.is_frugal.update(|was| was || is_warm && !fits);
        is_warm && fits
    }

    fn blame(&self) -> u64 {
        abi::blame(self.current().profile.id, self.pc())
    }

    /// Whether a guess that has no feedback has kept failing here.
    fn is_blamed(&self) -> bool {
        self.snapshot.blamed.contains(&self.blame())
    }

    fn slot(&self, register: u8) -> usize {
        self.current().base + usize::from(register)
    }

    fn fresh_number(&mut self) -> u32 {
        self.last_number += 1;
        self.last_number
    }

    fn link(&mut self, spec: LinkSpec) -> Link {
        *self.link_numbers.entry(spec).or_insert_with_key(|spec| {
            self.links.push(spec.clone());
            self.links.len() as Link - 1
        })
    }

    fn load_link(&mut self, link: Link) -> Value {
        self.emit.load(self.link_table, (link as usize * size_of::<usize>()) as i32)
    }

    fn helper(&mut self, helper: Helper, arguments: &[Value]) -> Value {
        self.emit.call(helper.address(), arguments)
    }
}
