//! The few x86-64 instructions that are needed, as bytes.

/// The sixteen general registers by their numbers, and then the sixteen for floats.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Register(pub u8);

pub const RAX: Register = Register(0);
pub const RCX: Register = Register(1);
pub const RDX: Register = Register(2);
pub const RBX: Register = Register(3);
pub const RSP: Register = Register(4);
pub const RBP: Register = Register(5);
pub const RSI: Register = Register(6);
pub const RDI: Register = Register(7);
pub const R8: Register = Register(8);
pub const R9: Register = Register(9);
pub const R10: Register = Register(10);
pub const R12: Register = Register(12);
pub const R13: Register = Register(13);
pub const R14: Register = Register(14);
pub const R15: Register = Register(15);
pub const XMM0: Register = Register(16);
/// These two never hold a value from one operation to the next.
pub const SCRATCH: Register = Register(11);
pub const FLOAT_SCRATCH: Register = Register(31);

impl Register {
    pub fn is_float(self) -> bool {
        self.0 >= XMM0.0
    }

    pub const fn bit(self) -> u32 {
        1 << self.0
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Register(Register),
    Memory(Register, i32),
}

/// What a move can read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Place(Place),
    Constant(i64),
    Address(Register, i32),
}

impl From<Register> for Place {
    fn from(register: Register) -> Place {
        Place::Register(register)
    }
}

impl<P: Into<Place>> From<P> for Source {
    fn from(place: P) -> Source {
        Source::Place(place.into())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Width {
    Byte,
    Half,
    Word,
}

/// The low four bits of a conditional instruction's opcode.
#[derive(Clone, Copy)]
pub struct Condition(pub u8);

impl Condition {
    pub const BELOW: Condition = Condition(2);
    pub const EQUAL: Condition = Condition(4);
    pub const ABOVE: Condition = Condition(7);
    pub const NEGATIVE: Condition = Condition(8);
    pub const LESS: Condition = Condition(12);
    pub const GREATER: Condition = Condition(15);

    pub fn negated(self) -> Condition {
        Condition(self.0 ^ 1)
    }
}

/// By the number that each has in its group of opcodes.
#[derive(Clone, Copy, PartialEq)]
pub enum Arithmetic {
    Add = 0,
    Or = 1,
    And = 4,
    Subtract = 5,
    Xor = 6,
    Compare = 7,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shift {
    Left = 4,
    Right = 5,
    SignedRight = 7,
}

#[derive(Clone, Copy, PartialEq)]
pub enum OneOperand {
    Negate = 3,
    /// RDX:RAX becomes RAX times the operand.
    WideMultiply = 4,
    /// RAX becomes RDX:RAX over the operand.
    Divide = 6,
}

/// By the last byte of the opcode.
#[derive(Clone, Copy)]
pub enum FloatArithmetic {
    Root = 0x51,
    Add = 0x58,
    Multiply = 0x59,
    Subtract = 0x5c,
    Divide = 0x5e,
}

#[derive(Clone, Copy)]
pub enum Rounding {
    Down = 9,
    Up = 10,
}

#[derive(Clone, Copy)]
pub enum SignChange {
    Clear = 6,
    Flip = 7,
}

#[derive(Clone, Copy)]
pub struct Label(pub usize);

const DOUBLE: u8 = 0xf2;
const PACKED: u8 = 0x66;

pub struct Assembler {
    code: Vec<u8>,
    labels: Vec<usize>,
    /// Where each jump ends, and where it goes.
    jumps: Vec<(usize, Label)>,
}

impl Assembler {
    /// The first `labels` are the caller's to number.
    pub fn new(labels: usize, expected_bytes: usize) -> Assembler {
        let jumps = Vec::with_capacity(labels);
        Assembler { code: Vec::with_capacity(expected_bytes), labels: vec![0; labels], jumps }
    }

    pub fn new_label(&mut self) -> Label {
        self.labels.push(0);
        Label(self.labels.len() - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0] = self.code.len();
    }

    pub fn finish(mut self) -> Vec<u8> {
        for (end, label) in self.jumps {
            self.code[end - 4..end].copy_from_slice(&(self.labels[label.0] as i32 - end as i32).to_le_bytes());
        }
        self.code
    }

    fn immediate(&mut self, value: i32, is_short: bool) {
        if is_short { self.code.push(value as u8) } else { self.code.extend(value.to_le_bytes()) }
    }

    /// `field` is a register's number, or more of the opcode.
    fn instruction(&mut self, width: Width, opcode: &[u8], field: u8, place: Place) {
        let (Place::Register(other) | Place::Memory(other, _)) = place;
        let (field, other) = (field & 15, other.0 & 15);
        let extension = u8::from(width == Width::Word) << 3 | (field >> 3) << 2 | other >> 3;
        // Without the prefix, the numbers from 4 to 7 name the second bytes of other registers.
        if extension != 0 || width == Width::Byte && (field | other) >= 4 {
            self.code.push(0x40 | extension);
        }
        opcode.iter().for_each(|&byte| self.code.push(byte));
        let fields = (field & 7) << 3 | other & 7;
        let Place::Memory(_, offset) = place else { return self.code.push(0xc0 | fields) };
        let (has_offset, is_short) = (offset != 0 || other & 7 == RBP.0, i8::try_from(offset).is_ok());
        self.code.push(fields | u8::from(has_offset) << if is_short { 6 } else { 7 });
        if other & 7 == RSP.0 {
            self.code.push(0x24);
        }
        if has_offset {
            self.immediate(offset, is_short);
        }
    }

    /// For the opcodes whose lowest bit is clear when they work on bytes.
    fn sized(&mut self, width: Width, opcode: u8, field: u8, place: Place) {
        self.instruction(width, &[opcode | u8::from(width != Width::Byte)], field, place);
    }

    fn float(&mut self, prefix: u8, width: Width, opcode: u8, register: Register, place: Place) {
        self.code.push(prefix);
        self.instruction(width, &[0x0f, opcode], register.0, place);
    }

    /// Copies a word between any two places. Like every load and store, it leaves the flags alone.
    pub fn copy(&mut self, to: Place, from: Source) {
        match (to, from) {
            _ if from == to.into() => {}
            (Place::Register(register), _) => self.load(register, from),
            _ => self.store(Width::Word, to, from),
        }
    }

    fn load(&mut self, to: Register, from: Source) {
        match (to.is_float(), from) {
            (true, Source::Place(place @ Place::Register(other))) if other.is_float() => {
                self.instruction(Width::Half, &[0x0f, 0x28], to.0, place)
            }
            (true, Source::Place(place)) => self.float(PACKED, Width::Word, 0x6e, to, place),
            (true, _) => {
                self.load(SCRATCH, from);
                self.load(to, SCRATCH.into());
            }
            (false, Source::Place(Place::Register(other))) if other.is_float() => {
                self.float(PACKED, Width::Word, 0x7e, other, to.into())
            }
            (false, Source::Place(place)) => self.load_unsigned(Width::Word, to, place),
            (false, Source::Address(base, offset)) => {
                self.instruction(Width::Word, &[0x8d], to.0, Place::Memory(base, offset))
            }
            (false, Source::Constant(constant)) => self.load_constant(to, constant),
        }
    }

    fn load_constant(&mut self, to: Register, constant: i64) {
        if u32::try_from(constant).is_ok() {
            self.with_register(0xb8, to);
            self.immediate(constant as i32, false);
        } else if i32::try_from(constant).is_ok() {
            self.store(Width::Word, to.into(), Source::Constant(constant));
        } else {
            self.code.extend([0x48 | to.0 >> 3, 0xb8 | to.0 & 7]);
            self.code.extend(constant.to_le_bytes());
        }
    }

    fn with_register(&mut self, opcode: u8, register: Register) {
        if register.0 >= 8 {
            self.code.push(0x41);
        }
        self.code.push(opcode | register.0 & 7);
    }

    pub fn load_unsigned(&mut self, width: Width, to: Register, from: Place) {
        self.instruction(width, if width == Width::Byte { &[0x0f, 0xb6] } else { &[0x8b] }, to.0, from);
    }

    pub fn store(&mut self, width: Width, to: Place, from: Source) {
        match from {
            Source::Place(Place::Register(from)) if from.is_float() => self.float(DOUBLE, Width::Half, 0x11, from, to),
            Source::Place(Place::Register(from)) => self.sized(width, 0x88, from.0, to),
            Source::Constant(constant) if i32::try_from(constant).is_ok() => {
                self.sized(width, 0xc6, 0, to);
                self.immediate(constant as i32, width == Width::Byte);
            }
            _ => {
                self.load(SCRATCH, from);
                self.store(width, to, SCRATCH.into());
            }
        }
    }

    pub fn arithmetic(&mut self, operator: Arithmetic, width: Width, left: Place, right: Source) {
        let number = operator as u8;
        match (left, right) {
            (Place::Register(register), Source::Constant(0)) if operator == Arithmetic::Compare => {
                self.sized(width, 0x84, register.0, left)
            }
            (_, Source::Constant(constant)) if i32::try_from(constant).is_ok() => {
                let is_short = i8::try_from(constant).is_ok();
                self.sized(width, if is_short && width != Width::Byte { 0x82 } else { 0x80 }, number, left);
                self.immediate(constant as i32, is_short || width == Width::Byte);
            }
            (_, Source::Place(Place::Register(right))) => self.sized(width, number << 3, right.0, left),
            (Place::Register(left), Source::Place(right)) => self.sized(width, number << 3 | 2, left.0, right),
            _ => {
                self.load(SCRATCH, right);
                self.arithmetic(operator, width, left, SCRATCH.into());
            }
        }
    }

    pub fn test_bits(&mut self, width: Width, place: Place, mask: i32) {
        self.sized(width, 0xf6, 0, place);
        self.immediate(mask, width == Width::Byte);
    }

    pub fn multiply(&mut self, left: Register, right: Place) {
        self.instruction(Width::Word, &[0x0f, 0xaf], left.0, right);
    }

    pub fn one_operand(&mut self, operator: OneOperand, place: Place) {
        self.sized(Width::Word, 0xf6, operator as u8, place);
    }

    /// By `distance`, or else by RCX.
    pub fn shift(&mut self, shift: Shift, width: Width, register: Register, distance: Option<u8>) {
        self.sized(width, if distance.is_some() { 0xc0 } else { 0xd2 }, shift as u8, register.into());
        self.code.extend(distance);
    }

    pub fn set_if(&mut self, condition: Condition, to: Register) {
        self.instruction(Width::Byte, &[0x0f, 0x90 | condition.0], 0, to.into());
    }

    pub fn copy_if(&mut self, condition: Condition, to: Register, from: Place) {
        if !to.is_float() {
            return self.instruction(Width::Word, &[0x0f, 0x40 | condition.0], to.0, from);
        }
        let after = self.new_label();
        self.jump(Some(condition.negated()), after);
        self.copy(to.into(), from.into());
        self.bind(after);
    }

    pub fn float_arithmetic(&mut self, operator: FloatArithmetic, left: Register, right: Place) {
        self.float(DOUBLE, Width::Half, operator as u8, left, right);
    }

    /// A NaN counts as below and equal.
    pub fn compare_floats(&mut self, left: Register, right: Place) {
        self.float(PACKED, Width::Half, 0x2e, left, right);
    }

    /// Leaves all ones or all zeros in `left`.
    pub fn mask_equal_floats(&mut self, left: Register, right: Place) {
        self.float(DOUBLE, Width::Half, 0xc2, left, right);
        self.code.push(0);
    }

    pub fn round(&mut self, rounding: Rounding, register: Register) {
        self.code.push(PACKED);
        self.instruction(Width::Half, &[0x0f, 0x3a, 0x0b], register.0, register.into());
        self.code.push(rounding as u8);
    }

    pub fn change_sign(&mut self, change: SignChange, register: Register) {
        self.load(SCRATCH, register.into());
        self.instruction(Width::Word, &[0x0f, 0xba], change as u8, SCRATCH.into());
        self.code.push(63);
        self.load(register, SCRATCH.into());
    }

    pub fn integer_to_float(&mut self, to: Register, from: Place) {
        // Cleared first, or the conversion would wait for whatever last wrote the register.
        self.instruction(Width::Half, &[0x0f, 0x57], to.0, to.into());
        self.float(DOUBLE, Width::Word, 0x2a, to, from);
    }

    pub fn float_to_integer(&mut self, to: Register, from: Place) {
        self.float(DOUBLE, Width::Word, 0x2c, to, from);
    }

    pub fn jump(&mut self, condition: Option<Condition>, to: Label) {
        match condition {
            Some(condition) => self.code.extend([0x0f, 0x80 | condition.0, 0, 0, 0, 0]),
            None => self.code.extend([0xe9, 0, 0, 0, 0]),
        }
        self.jumps.push((self.code.len(), to));
    }

    pub fn call(&mut self, function: Register) {
        self.instruction(Width::Half, &[0xff], 2, function.into());
    }

    pub fn jump_to(&mut self, function: Register) {
        self.instruction(Width::Half, &[0xff], 4, function.into());
    }

    pub fn leave(&mut self) {
        self.code.push(0xc3);
    }

    pub fn push(&mut self, register: Register) {
        self.with_register(0x50, register);
    }

    pub fn pop(&mut self, register: Register) {
        self.with_register(0x58, register);
    }

    /// Gives where the room starts. Whatever is left of it traps.
    pub fn leave_room(&mut self, bytes: usize) -> usize {
        self.code.resize(self.code.len() + bytes, 0xcc);
        self.code.len() - bytes
    }
}
