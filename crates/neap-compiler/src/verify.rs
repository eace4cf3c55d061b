//! Checks that a function's code stays inside its frame, its tables and itself, so that the VM need not.
//!
//! It says nothing of what registers hold. So `SetList` may find no table, and a loop's state may be of any type, as
//! `debug.setlocal` can also arrange.

mod flow;

use crate::bytecode::{
    CALL_ARGS, ITER_VARS, Instruction, MAX_INSTRUCTIONS, MAX_SHORT_STRING, MAX_TEMPLATE_VALUES, MULTI, Op,
};
use crate::operands::{Key, Role};
use crate::pace::{Pace, finish};
use crate::{Capture, Constant, Function, Local, Template, Upvalue};
use std::fmt;

/// The registers from a generic `for`'s base that the frame must hold: its state and the iterator's call.
pub(crate) const ITER_FRAME: usize = 10;

/// The VM keeps a name's index in 24 bits.
const MAX_CONSTANTS: usize = 1 << 24;

/// Why a function is not safe to run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyError {
    pub problem: &'static str,
    /// The instruction at fault, if one is.
    pub pc: Option<usize>,
}

impl fmt::Display for VerifyError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.problem)?;
        self.pc.map_or(Ok(()), |pc| write!(formatter, " at instruction {pc}"))
    }
}

impl std::error::Error for VerifyError {}

type Verdict = Result<(), &'static str>;

fn require(condition: bool, problem: &'static str) -> Verdict {
    if condition { Ok(()) } else { Err(problem) }
}

/// Checks a function and all inside it. The outermost one's captures mean nothing, and are not checked.
pub fn verify(function: &Function) -> Result<(), VerifyError> {
    finish(verify_in_steps(function, &mut Pace::default()))
}

pub(crate) async fn verify_in_steps(function: &Function, pace: &mut Pace) -> Result<(), VerifyError> {
    let (mut waiting, mut narrow, mut wide) =
        (vec![function], flow::Paths::<1>::default(), flow::Paths::<4>::default());
    while let Some(function) = waiting.pop() {
        check_tables(function, pace).await.map_err(|problem| VerifyError { problem, pc: None })?;
        let limits = Role::ALL.map(|role| role.limit(function));
        let check =
            |pc| check_instruction(function, pc, &limits).map_err(|problem| VerifyError { problem, pc: Some(pc) });
        pace.in_pieces(function.code.len(), |mut piece| piece.try_for_each(check)).await?;
        if function.frame_size < 64 {
            narrow.check(function, pace).await?
        } else {
            wide.check(function, pace).await?
        }
        waiting.extend(function.children.iter().map(|child| &**child));
    }
    Ok(())
}

#[inline(always)]
fn check_instruction(function: &Function, pc: usize, limits: &Limits) -> Verdict {
    check_operands(function, function.code[pc], limits)?;
    check_extent(function, function.code[pc])?;
    check_jump(&function.code, pc)?;
    check_neighbours(&function.code, pc)
}

async fn check_tables(function: &Function, pace: &mut Pace) -> Verdict {
    let length = function.code.len();
    require(length <= MAX_INSTRUCTIONS, "too many instructions")?;
    require(function.constants.len() <= MAX_CONSTANTS, "too many constants")?;
    require(function.code.last().is_some_and(|last| !last.falls_through()), "code runs off its end")?;
    require(function.lines.is_empty() || function.lines.len() == length, "wrong number of lines")?;
    require(function.parameters <= function.frame_size, "parameters outside the frame")?;
    require(function.upvalues.len() <= usize::from(u8::MAX), "too many upvalues")?;
    let check_local = |local: &Local| {
        require(local.register < function.frame_size, "local outside the frame")?;
        require(local.start <= local.end && local.end as usize <= length, "local outside the code")
    };
    pace.in_pieces(function.locals.len(), |piece| function.locals[piece].iter().try_for_each(check_local)).await?;
    let exists = |upvalue: &Upvalue| match upvalue.from {
        Capture::Register(register) => register < function.frame_size,
        Capture::Upvalue(upvalue) => usize::from(upvalue) < function.upvalues.len(),
    };
    for child in &function.children {
        require(child.upvalues.iter().all(exists), "capture of a missing variable")?;
        pace.spend(1 + child.upvalues.len()).await;
    }
    for template in &function.templates {
        check_template(function, template)?;
        pace.spend(1 + template.fields.len().pow(2)).await;
    }
    Ok(())
}

fn check_template(function: &Function, template: &Template) -> Verdict {
    let fields = &template.fields;
    require(fields.len() <= MAX_TEMPLATE_VALUES, "template too large")?;
    require(fields.len() <= template.total_fields as usize, "template has more fields than its total")?;
    // The totals size an allocation, so they must be within what this much code could fill.
    let most = function.code.len() * usize::from(u8::MAX);
    require(template.total_fields.max(template.total_items) as usize <= most, "template totals too large")?;
    let text = |field: u32| function.constants.get(field as usize);
    for (index, &field) in fields.iter().enumerate() {
        require(text(field).is_some_and(is_name), "template field is no short string")?;
        require(fields[..index].iter().all(|&other| text(other) != text(field)), "template repeats a field")?;
    }
    Ok(())
}

fn is_name(constant: &Constant) -> bool {
    matches!(constant, Constant::String(text) if text.len() <= MAX_SHORT_STRING)
}

/// By role: the least operand that is too large, and what is wrong with one.
type Limits = [(usize, &'static str); Role::ALL.len()];

impl Role {
    /// In the order of their numbers.
    const ALL: [Role; 7] =
        [Role::Unused, Role::Register, Role::Base, Role::Upvalue, Role::Count, Role::OpenCount, Role::Flag];

    fn limit(self, function: &Function) -> (usize, &'static str) {
        match self {
            Role::Unused => (1, "stray operand"),
            Role::Register => (function.frame_size.into(), "register outside the frame"),
            Role::Base => (usize::from(function.frame_size) + 1, "register outside the frame"),
            Role::Upvalue => (function.upvalues.len(), "missing upvalue"),
            Role::Count => (MULTI.into(), "count must be fixed"),
            Role::OpenCount => (usize::MAX, ""),
            Role::Flag => (2, "bad flag"),
        }
    }
}

#[inline(always)]
fn check_operands(function: &Function, Instruction { op, a, b, c, k, .. }: Instruction, limits: &Limits) -> Verdict {
    let (roles, key) = op.roles();
    for (role, operand) in roles.into_iter().zip([a, b, c]) {
        let (limit, problem) = limits[role as usize];
        require(usize::from(operand) < limit, problem)?;
    }
    let constant = function.constants.get(k as usize);
    let is_valid = match key {
        Key::Unused => k == 0,
        Key::AnyConstant => constant.is_some(),
        Key::Name => constant.is_some_and(is_name),
        Key::Number => matches!(constant, Some(Constant::Integer(_) | Constant::Float(_))),
        Key::Comparable => {
            constant.is_some_and(|constant| is_name(constant) || !matches!(constant, Constant::String(_)))
        }
        Key::ItemIndex => k >= 1,
        Key::ItemOffset => k as usize <= function.code.len() * usize::from(u8::MAX),
        Key::Child => (k as usize) < function.children.len(),
        Key::Template => function.templates.get(k as usize).is_some_and(|template| {
            template.fields.len() == usize::from(b)
                && u32::from(c) <= template.total_items
                && usize::from(b) + usize::from(c) <= MAX_TEMPLATE_VALUES
        }),
    };
    require(is_valid, "bad constant, template, child or index")?;
    match op {
        Op::Concat => require(b >= 2, "too few values to concatenate"),
        Op::IterCall => require(c >= 1, "loop without variables"),
        Op::Vararg => require(function.is_vararg, "'...' outside a vararg function"),
        _ => Ok(()),
    }
}

/// Checks the registers that an instruction reaches above its `a`.
#[inline(always)]
fn check_extent(function: &Function, Instruction { op, a, b, c, .. }: Instruction) -> Verdict {
    let fixed = |count: u8| if count == MULTI { 0 } else { usize::from(count) };
    let extent = match op {
        Op::LoadNil | Op::Vararg | Op::Concat | Op::Return => fixed(b),
        Op::NewTable => fixed(b) + fixed(c),
        Op::SetList => 1 + fixed(b),
        Op::GetMethod => usize::from(CALL_ARGS) + 1,
        Op::Call | Op::TailCall => (usize::from(CALL_ARGS) + fixed(b)).max(fixed(c)),
        Op::ForPrepare | Op::ForLoop => 4,
        Op::IterPrepare | Op::IterCall | Op::IterTest => ITER_FRAME.max(usize::from(ITER_VARS) + fixed(c)),
        _ => 0,
    };
    require(usize::from(a) + extent <= usize::from(function.frame_size), "registers outside the frame")
}

#[inline(always)]
fn check_jump(code: &[Instruction], pc: usize) -> Verdict {
    let instruction = code[pc];
    let Some(target) = instruction.target(pc) else { return require(instruction.jump == 0, "stray jump") };
    let landing = *code.get(target).ok_or("jump outside the code")?;
    require((target <= pc) == matches!(instruction.op, Op::Loop | Op::ForLoop), "jump in the wrong direction")?;
    require(first_taken(landing).is_none() && landing.op != Op::IterTest, "jump into a pair of instructions")?;
    let partner = match instruction.op {
        Op::ForPrepare => Op::ForLoop,
        Op::ForLoop => Op::ForPrepare,
        _ => return Ok(()),
    };
    let is_paired = code[..target].last().is_some_and(|other| {
        other.op == partner && other.a == instruction.a && other.target(target - 1) == Some(pc + 1)
    });
    require(is_paired, "numeric loop with one end")
}

/// For an instruction that takes `MULTI` values, the register where its list begins.
fn first_taken(Instruction { op, a, b, .. }: Instruction) -> Option<usize> {
    let offset = match op {
        Op::Return => 0,
        Op::SetList => 1,
        Op::Call | Op::TailCall => CALL_ARGS,
        _ => return None,
    };
    (b == MULTI).then_some(usize::from(a) + usize::from(offset))
}

fn leaves_multiple(Instruction { op, b, c, .. }: Instruction) -> bool {
    op == Op::TailCall || (op == Op::Call && c == MULTI) || (op == Op::Vararg && b == MULTI)
}

/// Checks the instructions that come in pairs, from the side of the second. The last instruction starts no pair, since
/// it does not fall through.
#[inline(always)]
fn check_neighbours(code: &[Instruction], pc: usize) -> Verdict {
    let (previous, instruction) = (code[..pc].last().copied(), code[pc]);
    let iterator_call = previous.filter(|previous| previous.op == Op::IterCall).map(|call| call.a);
    require(iterator_call == (instruction.op == Op::IterTest).then_some(instruction.a), "unpaired iterator call")?;
    match (previous.filter(|&previous| leaves_multiple(previous)), first_taken(instruction)) {
        (None, None) => Ok(()),
        (Some(call), Some(_)) if call.op == Op::TailCall => {
            require(instruction.op == Op::Return && instruction.a == call.a, "tail call without its return")
        }
        (Some(producer), Some(first)) => require(first <= usize::from(producer.a), "values below their list"),
        _ => Err("unpaired list of values"),
    }
}
