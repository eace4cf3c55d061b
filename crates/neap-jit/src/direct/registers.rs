//! Keeps track of where values are, and finds them registers as each operation comes.

use super::encode::*;
use super::liveness::Liveness;
use super::moves::Moves;
use super::operation::{Edge, Operand, Operation, Program, Word};
use cranelift_codegen::ir::Value;

const WORDS: u32 = RAX.bit() | RCX.bit() | RDX.bit() | RSI.bit() | RDI.bit() | R8.bit() | R9.bit() | R10.bit();
const FLOATS: u32 = FLOAT_SCRATCH.bit() - XMM0.bit();
/// What a call destroys.
pub const VOLATILE: u32 = WORDS | FLOATS;

fn each(mut set: u32) -> impl Iterator<Item = Register> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| Register(set.trailing_zeros() as u8))?;
        set &= set - 1;
        Some(lowest)
    })
}

/// What is in the registers. Every other live value is in its slot (D3).
#[derive(Clone, Copy)]
struct Contents {
    values: [Value; 32],
    occupied: u32,
    /// Those whose value is not in its slot.
    unsaved: u32,
}

impl Contents {
    fn value(&self, register: Register) -> Value {
        self.values[usize::from(register.0)]
    }

    fn find(&self, value: Value) -> Option<Register> {
        each(self.occupied).find(|&register| self.value(register) == value)
    }

    fn put(&mut self, register: Register, value: Value, is_unsaved: bool) {
        self.values[usize::from(register.0)] = value;
        self.occupied |= register.bit();
        self.unsaved = self.unsaved & !register.bit() | u32::from(is_unsaved) << register.0;
    }

    fn clear(&mut self, set: u32) {
        self.occupied &= !set;
        self.unsaved &= !set;
    }
}

#[derive(Clone, Copy, Default)]
struct Whereabouts {
    slot: Option<i32>,
    /// The last operation to read it, among the blocks begun so far.
    last_read: u32,
}

pub struct Registers<'p> {
    pub assembler: Assembler,
    program: &'p Program<'p>,
    liveness: &'p Liveness,
    words: u32,
    contents: Contents,
    /// By block (D4).
    on_entry: Vec<Option<Contents>>,
    whereabouts: Vec<Whereabouts>,
    block: usize,
    /// Counts operations.
    now: u32,
    last_touched: [u32; 32],
    /// The operation at hand is using these.
    locked: u32,
    /// Every register that has held anything.
    pub used: u32,
    pub frame_bytes: i32,
    /// For values that do not leave their block, with how many this block has taken.
    shared_slots: (Vec<i32>, usize),
}

impl<'p> Registers<'p> {
    /// `preserved` are the registers that the function may use beside the volatile ones.
    pub fn new(program: &'p Program<'p>, liveness: &'p Liveness, preserved: &[Register]) -> Registers<'p> {
        Registers {
            assembler: Assembler::new(program.blocks.len(), 8 * program.operations.len()),
            program,
            liveness,
            words: preserved.iter().fold(WORDS, |set, register| set | register.bit()),
            contents: Contents { values: [Value::from_u32(0); 32], occupied: 0, unsaved: 0 },
            on_entry: vec![None; program.blocks.len()],
            whereabouts: vec![Whereabouts::default(); program.values.num_values()],
            block: 0,
            now: 0,
            last_touched: [0; 32],
            locked: 0,
            used: 0,
            frame_bytes: program.reserved_bytes,
            shared_slots: (Vec::new(), 0),
        }
    }

    fn whereabouts(&mut self, value: Value) -> &mut Whereabouts {
        &mut self.whereabouts[value.as_u32() as usize]
    }

    pub fn begin_block(&mut self, block: usize) {
        let program = self.program;
        self.assembler.bind(Label(block));
        self.contents = self.on_entry[block].unwrap_or(self.contents);
        (self.block, self.shared_slots.1) = (block, 0);
        for (time, operation) in (self.now..).zip(program.operations_of(block)) {
            program.values_read_by(operation).for_each(|value| self.whereabouts(value).last_read = time);
        }
    }

    pub fn end_operation(&mut self, operation: &Operation) {
        for value in self.program.values_read_by(operation) {
            if !self.is_needed_later(value) {
                self.contents.find(value).inspect(|register| self.contents.clear(register.bit()));
            }
        }
        (self.now, self.locked) = (self.now + 1, 0);
    }

    fn is_needed_later(&self, value: Value) -> bool {
        self.whereabouts[value.as_u32() as usize].last_read > self.now
            || self.program.blocks[self.block].successors().any(|next| self.liveness.is_live_into(next, value))
    }

    fn new_slot(&mut self) -> i32 {
        self.frame_bytes += 8;
        self.frame_bytes - 8
    }

    /// `is_local` says that no other block writes or reads it.
    fn slot(&mut self, value: Value, is_local: bool) -> Place {
        let offset = self.whereabouts(value).slot.unwrap_or_else(|| {
            if !is_local {
                return self.new_slot();
            }
            if self.shared_slots.1 == self.shared_slots.0.len() {
                let slot = self.new_slot();
                self.shared_slots.0.push(slot);
            }
            self.shared_slots.1 += 1;
            self.shared_slots.0[self.shared_slots.1 - 1]
        });
        self.whereabouts(value).slot = Some(offset);
        Place::Memory(RSP, offset)
    }

    fn slot_for(&mut self, register: Register) -> Place {
        let value = self.contents.value(register);
        self.slot(value, !self.liveness.crosses_blocks(value))
    }

    fn class(&self, is_float: bool) -> u32 {
        if is_float { FLOATS } else { self.words }
    }

    fn lock(&mut self, register: Register) -> Register {
        self.locked |= register.bit();
        self.used |= register.bit();
        self.last_touched[usize::from(register.0)] = self.now;
        register
    }

    /// An empty register, until the operation ends.
    pub fn temporary(&mut self, is_float: bool) -> Register {
        let candidates = self.class(is_float) & !self.locked;
        let register = each(candidates & !self.contents.occupied).next().unwrap_or_else(|| {
            let oldest = each(candidates).min_by_key(|register| self.last_touched[usize::from(register.0)]);
            oldest.expect("no operation needs them all")
        });
        if self.contents.unsaved & register.bit() != 0 {
            let slot = self.slot_for(register);
            self.assembler.copy(slot, register.into());
        }
        self.contents.clear(register.bit());
        self.lock(register)
    }

    fn place_of(&mut self, word: Word) -> Place {
        match word {
            Word::Fixed(register) => register.into(),
            Word::Value(value) => match self.contents.find(value) {
                Some(register) => self.lock(register).into(),
                None => Place::Memory(RSP, self.whereabouts(value).slot.expect("D3")),
            },
        }
    }

    fn register_of(&mut self, word: Word) -> Register {
        match (self.place_of(word), word) {
            (Place::Register(register), _) | (_, Word::Fixed(register)) => register,
            (slot, Word::Value(value)) => {
                let register = self.temporary(self.program.is_float(value));
                self.assembler.copy(register.into(), slot.into());
                self.contents.put(register, value, false);
                register
            }
        }
    }

    /// Writes no code unless the operand has a value for its base.
    pub fn source(&mut self, operand: Operand) -> Source {
        match operand {
            Operand::Word(word) => self.place_of(word).into(),
            Operand::Constant(constant) => Source::Constant(constant),
            Operand::Memory(base, offset) => Place::Memory(self.register_of(base), offset).into(),
            Operand::Address(base, offset) => Source::Address(self.register_of(base), offset),
        }
    }

    pub fn place(&mut self, operand: Operand, is_float: bool) -> Place {
        match self.source(operand) {
            Source::Place(place) => place,
            source => self.copied(source, is_float).into(),
        }
    }

    pub fn register(&mut self, operand: Operand, is_float: bool) -> Register {
        if let Operand::Word(word) = operand {
            return self.register_of(word);
        }
        let source = self.source(operand);
        self.copied(source, is_float)
    }

    fn copied(&mut self, source: Source, is_float: bool) -> Register {
        let register = self.temporary(is_float);
        self.assembler.copy(register.into(), source);
        register
    }

    /// A register for the result of an instruction that reads `operand` first, which must have been fetched. It is the
    /// operand's own if nothing needs that later.
    pub fn after(&mut self, operand: Operand, is_float: bool) -> Register {
        let spent = operand.value().filter(|&value| !self.is_needed_later(value));
        match spent.and_then(|value| self.contents.find(value)).filter(|register| register.is_float() == is_float) {
            Some(register) => self.lock(register),
            None => self.temporary(is_float),
        }
    }

    /// The operand in a register that may be overwritten.
    pub fn take(&mut self, operand: Operand, is_float: bool) -> Register {
        let (source, register) = (self.source(operand), self.after(operand, is_float));
        self.assembler.copy(register.into(), source);
        register
    }

    pub fn define(&mut self, register: Register, value: Value) {
        self.contents.put(register, value, true);
    }

    /// Puts operands in the registers that an instruction wants, and saves what lives on in those that it destroys.
    pub fn prepare(&mut self, wanted: impl Iterator<Item = (Register, Operand)>, destroyed: u32) {
        let mut moves = Moves::default();
        wanted.for_each(|(register, operand)| moves.add(register, self.source(operand)));
        for register in each(self.contents.unsaved & destroyed) {
            if self.is_needed_later(self.contents.value(register)) {
                moves.add(self.slot_for(register), register);
            }
        }
        moves.write(&mut self.assembler);
        self.contents.clear(destroyed);
    }

    /// What has to be done on the way along an edge.
    pub fn moves_along(&mut self, edge: &Edge) -> Moves {
        let (program, mut moves) = (self.program, Moves::default());
        let (parameters, arguments) =
            (&program.blocks[edge.target].parameters, &program.operands[edge.arguments.clone()]);
        let wanted = self.on_entry[edge.target].unwrap_or_else(|| self.propose(edge.target, arguments));
        self.on_entry[edge.target] = Some(wanted);
        self.used |= wanted.occupied;
        for (&parameter, &argument) in parameters.iter().zip(arguments) {
            let to = wanted.find(parameter).map_or_else(|| self.slot(parameter, false), Place::Register);
            moves.add(to, self.source(argument));
        }
        for (register, value) in each(wanted.occupied).map(|register| (register, wanted.value(register))) {
            let is_there = self.contents.occupied & register.bit() != 0 && self.contents.value(register) == value;
            if !is_there && !parameters.contains(&value) {
                moves.add(register, self.place_of(Word::Value(value)));
            }
        }
        for register in each(self.contents.unsaved) {
            let value = self.contents.value(register);
            let may_stay_unsaved = || each(wanted.unsaved).any(|register| wanted.value(register) == value);
            if self.liveness.is_live_into(edge.target, value) && !may_stay_unsaved() {
                moves.add(self.slot_for(register), register);
            }
        }
        moves
    }

    /// The contents of the registers on entering `target` that take the fewest moves from here.
    fn propose(&self, target: usize, arguments: &[Operand]) -> Contents {
        let (block, mut contents) = (&self.program.blocks[target], self.contents);
        for register in each(contents.occupied) {
            if !self.liveness.is_live_into(target, contents.value(register)) {
                contents.clear(register.bit());
            }
        }
        for (&parameter, argument) in block.parameters.iter().zip(arguments) {
            let own = argument.value().and_then(|value| self.contents.find(value));
            if let Some(register) = own.filter(|register| contents.occupied & register.bit() == 0) {
                contents.put(register, parameter, true);
            }
        }
        for &parameter in &block.parameters {
            let free = each(self.class(self.program.is_float(parameter)) & !contents.occupied).next();
            if let Some(register) = free.filter(|_| contents.find(parameter).is_none()) {
                contents.put(register, parameter, true);
            }
        }
        contents
    }
}
