//! A damaged binary chunk that the verifier accepts may do anything that Lua can, but must not crash the process.

use crate::damage::try_change;
use crate::{NEAP, Run, generate, keep, seeds};
use fastrand::Rng;
use neap_vm::compiler::{compile, dump, verify};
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
