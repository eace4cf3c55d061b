//! The instruction set. `R` is the frame's registers, `K` its constants and `U` its upvalues.
//!
//! B1. Only `Loop` and `ForLoop` jump backwards. Each costs one reduction when taken.
//! B2. An instruction that leaves [`MULTI`] values is followed at once by the one that takes them, which is no jump
//!     target.
//! B3. A register is written before it is read, on every path.
//!
//! ```text
//! a call:       | a: callee | a+1: kept for the frame's link | a+2...: arguments |    results start at a
//! numeric for:  | a: index | a+1: limit or count | a+2: step | a+3: the variable |
//! generic for:  | a: iterator | a+1: state | a+2: control | a+3: closer | a+4: cursor | a+5...: the variables |
//! ```

/// As a count: all values up to the top that the instruction before left (B2).
pub const MULTI: u8 = u8::MAX;
/// Registers from a callee to its first argument.
pub const CALL_ARGS: u8 = 2;
/// Registers from a generic `for`'s iterator to its first variable.
pub const ITER_VARS: u8 = 5;
/// The longest string that is interned, and so the longest field name that an instruction can hold.
pub const MAX_SHORT_STRING: usize = 40;
/// The most values that one `NewTable` takes from registers.
pub const MAX_TEMPLATE_VALUES: usize = 32;
/// The most instructions in one function, so that any jump fits in 24 bits.
pub const MAX_INSTRUCTIONS: usize = (1 << 23) - 1;

/// One instruction. Operands that its [`Op`] does not name are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub op: Op,
    pub a: u8,
    pub b: u8,
    pub c: u8,
    /// A jump, counted from this instruction: 1 is the next one.
    pub jump: i32,
    /// An index into the constants, templates or children, or a small integer.
    pub k: u32,
}

/// A binary operator on numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Arith {
    Add,
    Sub,
    Mul,
    Mod,
    Pow,
    Div,
    FloorDiv,
    And,
    Or,
    Xor,
    Shl,
    Shr,
}

/// Where a binary operator finds its operands. The constant is always a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operands {
    /// `R[a] = R[b] op R[c]`
    Registers,
    /// `R[a] = R[b] op K[k]`
    ConstantRight,
    /// `R[a] = K[k] op R[b]`
    ConstantLeft,
}

macro_rules! opcodes {
    (
        plain { $($(#[$doc:meta])* $name:ident,)* }
        arithmetic { $($arith:ident $registers:ident $right:ident $left:ident,)* }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum Op {
            $($(#[$doc])* $name,)*
            $($registers, $right, $left,)*
        }

        impl Op {
            /// Every opcode, in the order of its number.
            pub const ALL: &[Op] = &[$(Op::$name,)* $(Op::$registers, Op::$right, Op::$left,)*];

            #[inline(always)]
            pub const fn arithmetic(self) -> Option<(Arith, Operands)> {
                match self {
                    $(
                        Op::$registers => Some((Arith::$arith, Operands::Registers)),
                        Op::$right => Some((Arith::$arith, Operands::ConstantRight)),
                        Op::$left => Some((Arith::$arith, Operands::ConstantLeft)),
                    )*
                    _ => None,
                }
            }

            pub const fn for_arithmetic(operator: Arith, operands: Operands) -> Op {
                match (operator, operands) {
                    $(
                        (Arith::$arith, Operands::Registers) => Op::$registers,
                        (Arith::$arith, Operands::ConstantRight) => Op::$right,
                        (Arith::$arith, Operands::ConstantLeft) => Op::$left,
                    )*
                }
            }
        }
    };
}

opcodes! {
    plain {
        /// `R[a] = R[b]`
        Move,
        /// `R[a] = K[k]`
        LoadConstant,
        /// `R[a..a+b] = nil`
        LoadNil,
        /// `R[a] = U[b]`
        GetUpvalue,
        /// `U[b] = R[a]`
        SetUpvalue,
        /// `R[a] = U[b][K[k]]`, a short string
        GetGlobal,
        /// `U[b][K[k]] = R[a]`, a short string
        SetGlobal,
        /// `R[a] = R[b][K[k]]`, a short string
        GetField,
        /// `R[b][K[k]] = R[a]`, a short string
        SetField,
        /// `R[a] = R[b][k]`, with `k` at least 1
        GetItem,
        /// `R[b][k] = R[a]`, with `k` at least 1
        SetItem,
        /// `R[a] = R[b][R[c]]`
        GetIndex,
        /// `R[b][R[c]] = R[a]`
        SetIndex,
        /// `R[a+2] = R[b]; R[a] = R[b][K[k]]`, a short string
        GetMethod,
        /// `R[a]` = a table made from template `k`, whose `b` fields are in `R[a..a+b]` and whose first `c` items follow
        NewTable,
        /// `R[a][k+i] = R[a+i]` for `i` in `1..=b`, raw; `b` may be `MULTI`
        SetList,
        /// `R[a]` = a closure of child `k`
        Closure,
        /// `R[a..a+b] = ...`; `b` may be `MULTI`
        Vararg,
        /// `R[a] = -R[b]`
        Negate,
        /// `R[a] = ~R[b]`
        BitNot,
        /// `R[a] = not R[b]`
        Not,
        /// `R[a] = #R[b]`
        Length,
        /// `R[a] = R[a] .. R[a+1] ..` and so on, `b` values in all; destroys them
        Concat,
        /// Jumps forwards.
        Jump,
        /// Jumps if the truth of `R[a]` is `c` (0 or 1).
        JumpIf,
        /// Jumps if `(R[a] == R[b])` is `c`.
        JumpEq,
        /// Jumps if `(R[a] < R[b])` is `c`.
        JumpLt,
        /// Jumps if `(R[a] <= R[b])` is `c`.
        JumpLe,
        /// Jumps if `(R[a] == K[k])` is `c`: nil, a boolean, a number or a short string.
        JumpEqK,
        /// Jumps if `(R[a] < K[k])` is `c`: a number.
        JumpLtK,
        /// Jumps if `(R[a] <= K[k])` is `c`: a number.
        JumpLeK,
        /// Jumps if `(K[k] < R[a])` is `c`: a number.
        JumpGtK,
        /// Jumps if `(K[k] <= R[a])` is `c`: a number.
        JumpGeK,
        /// Jumps backwards, or to itself. Only `R[..a]` are in use at the target.
        Loop,
        /// Starts the numeric loop at `a`, or jumps to just after its `ForLoop`.
        ForPrepare,
        /// Steps the numeric loop at `a`, and jumps back to just after its `ForPrepare` unless it has ended.
        ForLoop,
        /// Starts the generic loop at `a`: marks the closer to be closed and resets the cursor.
        IterPrepare,
        /// `R[a+5..a+5+c] = R[a](R[a+1], R[a+2])`. The call is laid out at `a+5`. `IterTest` follows.
        IterCall,
        /// Jumps out of the loop if `R[a+5]` is nil; otherwise `R[a+2] = R[a+5]`.
        IterTest,
        /// `R[a..a+c] = R[a](R[a+2..a+2+b])`; `b` and `c` may be `MULTI`
        Call,
        /// Closes the frame's upvalues and returns `R[a](R[a+2..a+2+b])`; `b` may be `MULTI`. Followed by a `Return`
        /// of `MULTI` values from `a`, which runs when the callee is a built-in.
        TailCall,
        /// Returns `R[a..a+b]`; `b` may be `MULTI`. If `c` is 1, first closes all upvalues and variables of the frame.
        Return,
        /// Closes the upvalues and the to-be-closed variables in `R[a..]`.
        Close,
        /// Marks `R[a]` to be closed.
        MarkClose,
    }
    arithmetic {
        Add Add AddK KAdd,
        Sub Sub SubK KSub,
        Mul Mul MulK KMul,
        Mod Mod ModK KMod,
        Pow Pow PowK KPow,
        Div Div DivK KDiv,
        FloorDiv FloorDiv FloorDivK KFloorDiv,
        And And AndK KAnd,
        Or Or OrK KOr,
        Xor Xor XorK KXor,
        Shl Shl ShlK KShl,
        Shr Shr ShrK KShr,
    }
}

impl Instruction {
    /// Where this instruction, standing at `pc`, may jump to.
    pub fn target(self, pc: usize) -> Option<usize> {
        use Op::*;
        let jumps = matches!(
            self.op,
            Jump | JumpIf | JumpEq | JumpLt | JumpLe | JumpEqK | JumpLtK | JumpLeK | JumpGtK | JumpGeK
        ) || matches!(self.op, Loop | ForPrepare | ForLoop | IterTest);
        jumps.then(|| pc.wrapping_add_signed(self.jump as isize))
    }

    pub fn falls_through(self) -> bool {
        !matches!(self.op, Op::Jump | Op::Loop | Op::Return)
    }
}
