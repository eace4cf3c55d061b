//! What can be known of a function from its bytecode alone.

use neap_compiler::bytecode::Op;
use neap_compiler::{Capture, Function};
use std::collections::BTreeMap;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Registers([u64; 4]);

impl Registers {
    pub fn contains(self, register: usize) -> bool {
        self.0.get(register / 64).is_some_and(|word| word >> (register % 64) & 1 != 0)
    }

    fn insert(&mut self, register: u8) {
        self.0[usize::from(register / 64)] |= 1 << (register % 64);
    }

    fn remove(&mut self, register: u8) {
        self.0[usize::from(register / 64)] &= !(1 << (register % 64));
    }

    fn between(range: std::ops::Range<u8>) -> Registers {
        let from = |first: u8, word: usize| u64::MAX.unbounded_shl(u32::from(first).saturating_sub(64 * word as u32));
        Registers(std::array::from_fn(|word| from(range.start, word) & !from(range.end, word)))
    }

    fn with(self, other: Registers) -> Registers {
        Registers(std::array::from_fn(|index| self.0[index] | other.0[index]))
    }

    pub fn iter(self) -> impl Iterator<Item = usize> {
        let end =
            self.0.iter().rposition(|&word| word != 0).map_or(0, |last| 64 * last + self.0[last].ilog2() as usize + 1);
        (0..end).filter(move |&register| self.contains(register))
    }
}

pub struct Loop {
    pub back_edges: Vec<usize>,
    pub written: Registers,
}

impl Loop {
    pub fn end(&self) -> usize {
        *self.back_edges.last().expect("a loop has a back edge")
    }
}

pub struct Analysis {
    /// Before each instruction: registers that will be read, and locals in scope, which are roots.
    pub live: Vec<Registers>,
    /// Before each instruction: registers that an upvalue may point at.
    pub captured: Vec<Registers>,
    /// Captured registers that some closure assigns to.
    pub assigned_by_closures: Registers,
    /// By the instruction that they jump back to.
    pub loops: BTreeMap<usize, Loop>,
    pub is_in_loop: Vec<bool>,
    /// A `goto` enters the middle of a loop.
    pub is_tangled: bool,
}

impl Analysis {
    pub fn of(function: &Function) -> Analysis {
        let mut assigned_by_closures = Registers::default();
        for child in &function.children {
            for (index, upvalue) in child.upvalues.iter().enumerate() {
                if let Capture::Register(register) = upvalue.from
                    && child.assigns_upvalue(index as u8)
                {
                    assigned_by_closures.insert(register);
                }
            }
        }
        let loops = loops(function);
        let enters_middle = |pc: usize, target: usize| {
            loops.iter().any(|(&head, found)| {
                let end = found.end();
                // Loops that share a head count as one, which reaches to the last back edge.
                head < target && target <= end && !(head..=end).contains(&pc)
            })
        };
        let is_tangled =
            (function.code.iter().enumerate()).any(|(pc, i)| i.target(pc).is_some_and(|to| enters_middle(pc, to)));
        let mut is_in_loop = vec![false; function.code.len()];
        loops.iter().for_each(|(&head, found)| is_in_loop[head..=found.end()].fill(true));
        Analysis {
            is_in_loop,
            live: live(function),
            captured: captured(function),
            assigned_by_closures,
            loops,
            is_tangled,
        }
    }
}

fn successors(function: &Function, pc: usize) -> impl Iterator<Item = usize> + use<> {
    let instruction = function.code[pc];
    instruction.falls_through().then_some(pc + 1).into_iter().chain(instruction.target(pc))
}

fn in_scope(function: &Function) -> Vec<Registers> {
    let mut scopes = vec![Registers::default(); function.code.len()];
    for local in &function.locals {
        scopes[local.start as usize..local.end as usize].iter_mut().for_each(|scope| scope.insert(local.register));
    }
    scopes
}

fn live(function: &Function) -> Vec<Registers> {
    let (mut live, mut has_changed) = (in_scope(function), true);
    while std::mem::take(&mut has_changed) {
        for (pc, instruction) in function.code.iter().enumerate().rev() {
            let mut before = successors(function, pc).fold(Registers::default(), |all, next| all.with(live[next]));
            function.writes(pc, |register| before.remove(register));
            match instruction.op {
                Op::ForPrepare | Op::ForLoop => before.remove(instruction.a + 3),
                // Its closer is read when the loop is left.
                Op::IterCall => before.insert(instruction.a + 3),
                _ => {}
            }
            function.reads(pc, |register| before.insert(register));
            before = before.with(live[pc]);
            has_changed |= std::mem::replace(&mut live[pc], before) != before;
        }
    }
    live
}

fn captured(function: &Function) -> Vec<Registers> {
    let mut captured = vec![Registers::default(); function.code.len()];
    let mut has_changed = !function.children.is_empty();
    while std::mem::take(&mut has_changed) {
        for (pc, instruction) in function.code.iter().enumerate() {
            let mut after = captured[pc];
            match instruction.op {
                Op::Closure => function.reads(pc, |register| after.insert(register)),
                Op::Close => (instruction.a..=u8::MAX).for_each(|register| after.remove(register)),
                _ => {}
            }
            for next in successors(function, pc) {
                let joined = captured[next].with(after);
                has_changed |= std::mem::replace(&mut captured[next], joined) != joined;
            }
        }
    }
    captured
}

fn loops(function: &Function) -> BTreeMap<usize, Loop> {
    let mut loops = BTreeMap::new();
    for (end, instruction) in function.code.iter().enumerate() {
        let Some(head) = instruction.target(end).filter(|&head| head <= end) else { continue };
        let found = loops.entry(head).or_insert(Loop { back_edges: Vec::new(), written: Registers::default() });
        found.back_edges.push(end);
        for (pc, inner) in function.code.iter().enumerate().take(end + 1).skip(head) {
            function.writes(pc, |register| found.written.insert(register));
            let others = match inner.op {
                Op::ForLoop => inner.a..inner.a + 1,
                Op::ForPrepare => inner.a..inner.a + 4,
                Op::IterCall => inner.a + 4..u8::MAX,
                Op::IterTest => inner.a + 2..inner.a + 3,
                // These destroy their operands, or whatever lies above.
                Op::Call | Op::TailCall | Op::Concat | Op::Vararg => inner.a..u8::MAX,
                _ => 0..0,
            };
            found.written = found.written.with(Registers::between(others));
            if inner.op == Op::ForLoop {
                found.written.insert(inner.a + 3);
            }
        }
    }
    loops
}
