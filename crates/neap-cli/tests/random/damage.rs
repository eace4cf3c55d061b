//! Changes to a function that the verifier still accepts, which lead to code that the compiler would never make.

use fastrand::Rng;
use neap_vm::compiler::bytecode::{Instruction, MULTI, Op};
use neap_vm::compiler::{Capture, Constant, Function, verify};
use std::sync::Arc;

/// Makes one change somewhere in `function`, unless the verifier objects to it.
pub fn try_change(random: &mut Rng, function: &mut Function) -> bool {
    if !function.children.is_empty() && random.u8(..3) > 0 {
        let index = random.usize(..function.children.len());
        return try_change(random, Arc::make_mut(&mut function.children[index]));
    }
    let mut changed = function.clone();
    match random.u8(..8) {
        0 => change_tables(random, &mut changed),
        1 | 2 => insert_instruction(random, &mut changed),
        _ => change_code(random, &mut changed.code),
    }
    verify(&changed).map(|()| *function = changed).is_ok()
}

fn nudge(random: &mut Rng, operand: u8) -> u8 {
    [operand.wrapping_sub(1), operand.wrapping_add(1), random.u8(..16), 0, MULTI][random.usize(..5)]
}

fn any_of<'i, T>(random: &mut Rng, items: &'i mut [T]) -> Option<&'i mut T> {
    random.choice(items)
}

fn change_code(random: &mut Rng, code: &mut [Instruction]) {
    let (pc, other) = (random.usize(..code.len()), random.usize(..code.len()));
    let Instruction { a, b, c, .. } = code[pc];
    match random.u8(..12) {
        0 | 1 => code[pc].a = nudge(random, a),
        2 => code[pc].b = nudge(random, b),
        3 => code[pc].c = nudge(random, c),
        4 => code[pc].k = nudge(random, code[pc].k as u8).into(),
        5 => code[pc].jump += random.i32(-6..=6),
        6 => code[pc].op = Op::ALL[random.usize(..Op::ALL.len())],
        7 => code[pc] = code[other],
        8 => code.swap(pc, pc.saturating_sub(1)),
        9 => code[pc] = Instruction { op: Op::Jump, a: 0, b: 0, c: 0, jump: 1, k: 0 },
        10 => code[pc].jump = other as i32 - pc as i32,
        // Leaves out the next instruction that closes something, if there is one.
        _ => match code[pc..].iter_mut().find(|next| next.op == Op::Close || next.op == Op::Return && next.c == 1) {
            Some(close) if close.op == Op::Close => *close = Instruction { op: Op::Jump, a: 0, jump: 1, ..*close },
            Some(back) => back.c = 0,
            None => {}
        },
    }
}

/// Whatever jumped over the place, or was in scope there, still does and is.
fn insert_instruction(random: &mut Rng, function: &mut Function) {
    let (at, length) = (random.usize(..function.code.len()), function.code.len());
    let mut operand = |limit: u8| if random.bool() { 0 } else { random.u8(..=limit) };
    let (b, c, k) = (operand(function.frame_size), operand(2), operand(8).into());
    let op = Op::ALL[random.usize(..=Op::MarkClose as usize + 3)];
    let mut new = Instruction { op, a: random.u8(..=function.frame_size), b, c, jump: 0, k };
    if new.target(at).is_some() {
        (new.jump, new.k) = (random.i32(0..=length as i32) - at as i32, 0);
    }
    let moved = |pc: usize| pc + usize::from(pc >= at);
    for (pc, instruction) in function.code.iter_mut().enumerate() {
        if let Some(target) = instruction.target(pc) {
            instruction.jump = (target + usize::from(target > at)) as i32 - moved(pc) as i32;
        }
    }
    for local in &mut function.locals {
        (local.start, local.end) = (moved(local.start as usize) as u32, moved(local.end as usize) as u32);
    }
    function.code.insert(at, new);
    function.lines.extend(function.lines.last().copied());
}

fn change_tables(random: &mut Rng, function: &mut Function) {
    let (register, pc) = (random.u8(..=function.frame_size), random.u32(..=function.code.len() as u32));
    let integers = [0, 1, -1, 64, i64::MAX, i64::MIN].map(Constant::Integer);
    let floats = [0.0, -0.0, 0.5, f64::NAN, f64::INFINITY].map(Constant::Float);
    let others = [Constant::Nil, Constant::Boolean(false), Constant::String(b"10"[..].into())];
    let constant = random.choice([&integers[..], &floats, &others].concat()).expect("there are some");
    match random.u8(..10) {
        0 => function.parameters = register,
        1 => function.frame_size = nudge(random, function.frame_size),
        2 => function.is_vararg ^= true,
        3 => any_of(random, &mut function.constants).into_iter().for_each(|own| *own = constant.clone()),
        4 => any_of(random, &mut function.locals).into_iter().for_each(|local| local.register = register),
        5 => any_of(random, &mut function.locals).into_iter().for_each(|local| local.start = pc),
        6 => any_of(random, &mut function.locals).into_iter().for_each(|local| local.end = pc),
        7 => any_of(random, &mut function.templates).into_iter().for_each(|template| template.total_items = pc),
        _ => {
            let child = any_of(random, &mut function.children).map(Arc::make_mut);
            if let Some(upvalue) = child.and_then(|child| any_of(random, &mut child.upvalues)) {
                upvalue.from = if random.u8(..4) > 0 { Capture::Register(register) } else { Capture::Upvalue(0) };
            }
        }
    }
}
