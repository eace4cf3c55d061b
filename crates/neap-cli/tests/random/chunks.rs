//! A damaged binary chunk that the verifier accepts may do anything that Lua can, but must not crash the process.

use crate::{NEAP, Run, generate, keep, seeds};
use fastrand::Rng;
use neap_vm::compiler::bytecode::{Instruction, MULTI, Op};
use neap_vm::compiler::{Capture, Function, compile, dump, verify};
use std::sync::Arc;

const USUAL_CHUNKS: u64 = 24;
const MAX_CHANGES: usize = 24;
const FLAGS: [&str; 2] = ["--max-reductions=60000", "--stats"];
const MODES: [&[&str]; 4] = [
    &["--jit=off", "--stress=collect", "--stress=stack"],
    &["--jit=off", "-edebug.sethook(function() for i = 1, 9 do debug.getlocal(2, i) end end, 'cr', 9)"],
    &["--jit=hasty", "--stress=collect"],
    &["--jit=eager"],
];

fn nudge(random: &mut Rng, operand: u8) -> u8 {
    [operand.wrapping_sub(1), operand.wrapping_add(1), random.u8(..16), 0, MULTI][random.usize(..5)]
}

fn damage(random: &mut Rng, code: &mut [Instruction]) {
    let (pc, other) = (random.usize(..code.len()), random.usize(..code.len()));
    let Instruction { a, b, c, .. } = code[pc];
    match random.u8(..10) {
        0 | 1 => code[pc].a = nudge(random, a),
        2 => code[pc].b = nudge(random, b),
        3 => code[pc].c = nudge(random, c),
        4 => code[pc].k = nudge(random, code[pc].k as u8).into(),
        5 => code[pc].jump += random.i32(-6..=6),
        6 => code[pc].op = Op::ALL[random.usize(..Op::ALL.len())],
        7 => code[pc] = code[other],
        8 => code.swap(pc, pc.saturating_sub(1)),
        // Leaves out the next instruction that closes something, if there is one.
        _ => match code[pc..].iter_mut().find(|next| next.op == Op::Close || next.op == Op::Return && next.c == 1) {
            Some(close) if close.op == Op::Close => *close = Instruction { op: Op::Jump, a: 0, jump: 1, ..*close },
            Some(back) => back.c = 0,
            None => {}
        },
    }
}

/// Makes one change somewhere in `function`, and takes it back if the verifier objects.
fn try_change(random: &mut Rng, function: &mut Function) -> bool {
    let child = (!function.children.is_empty() && random.u8(..4) > 0).then(|| random.usize(..function.children.len()));
    fn child_of(function: &mut Function, index: usize) -> &mut Function {
        Arc::get_mut(&mut function.children[index]).expect("nothing else holds it")
    }
    let Some(child) = child else {
        let code = function.code.clone();
        damage(random, &mut function.code);
        return verify(function).inspect_err(|_| function.code = code).is_ok();
    };
    let upvalues = function.children[child].upvalues.clone();
    if upvalues.is_empty() || random.u8(..8) > 0 {
        return try_change(random, child_of(function, child));
    }
    child_of(function, child).upvalues[random.usize(..upvalues.len())].from =
        Capture::Register(random.u8(..function.frame_size));
    verify(function).inspect_err(|_| child_of(function, child).upvalues = upvalues).is_ok()
}

#[test]
fn damaged_chunks_do_not_crash() {
    let (mut accepted, mut refused) = (0, 0);
    for seed in seeds(USUAL_CHUNKS) {
        let mut random = Rng::with_seed(seed);
        let compiled = compile(generate::program(seed).as_bytes(), b"=random").expect("the program is valid");
        let mut function = Arc::into_inner(compiled).expect("nothing else holds it");
        assert_eq!(verify(&function), Ok(()), "seed {seed}");
        for _ in 0..random.usize(1..=MAX_CHANGES) {
            *if try_change(&mut random, &mut function) { &mut accepted } else { &mut refused } += 1;
        }
        let chunk = dump(&function, random.bool());
        let mode = MODES[random.usize(..if cfg!(feature = "jit") { MODES.len() } else { 2 })];
        let run = Run::of(NEAP, &[mode, &FLAGS].concat(), &chunk);
        if !matches!(run.status.code(), Some(0 | 1)) || run.stderr.contains("bad binary format") {
            let path = keep(&format!("random-{seed}.luac"), chunk);
            panic!("seed {seed}, with {}: {}\n{}\nkept {}", mode.join(" "), run.status, run.stderr, path.display());
        }
        assert!(run.statistic("reductions").is_some(), "seed {seed} did not run: {}", run.stderr);
    }
    println!("{accepted} changes were accepted and run, and {refused} refused");
}
