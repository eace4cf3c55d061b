//! Every tier, slice length and stress mode must print what stock Lua prints, and spend the same reductions.

use crate::{NEAP, Run, generate, keep, seeds, shrink};
use std::os::unix::process::ExitStatusExt;

const STOCK: &str = "lua5.4";
const SEGMENTATION_FAULT: i32 = 11;
const USUAL_PROGRAMS: u64 = 12;
/// Its calls cost reductions of their own.
const HOOK: &str = "-edebug.sethook(function() end, 'crl', 5)";

/// Every program runs in these. The others are compared with the first.
const MODES: [&[&str]; 4] = [
    &["--jit=off"],
    &["--jit=off", "--slice=1", "--stress=collect", "--stress=stack"],
    &["--jit=off", "--slice=5", HOOK],
    &["--jit=hasty"],
];
/// Compiling takes most of the time, so each program runs in only one of these.
const MORE_MODES: [&[&str]; 6] = [
    &["--jit=eager"],
    &["--jit=on", "--slice=500"],
    &["--jit=hasty", "--slice=7"],
    &["--jit=hasty", "--slice=61", "--stress=stack"],
    &["--jit=hasty", "--stress=collect"],
    &["--jit=eager", "--slice=3", "--stress=collect"],
];

fn run(mode: &[&str], program: &str) -> Run {
    Run::of(NEAP, &[mode, &["--stats"]].concat(), program)
}

fn difference(expected: &Run, actual: &Run) -> Option<String> {
    if actual.status != expected.status {
        return Some(format!("{}\n{}", actual.status, actual.stderr));
    }
    let is_stock = expected.statistic("reductions").is_none();
    let tidy = |line: &str| {
        // Stock Lua 5.4.4 may give an earlier line for a division by zero.
        let is_vague = is_stock && (line.contains("divide by zero") || line.contains("to perform 'n"));
        line.replace(|letter: char| is_vague && letter.is_ascii_digit(), "")
    };
    let lines = |run: &Run| run.stdout.lines().map(tidy).chain(["no more output".into()]).collect::<Vec<_>>();
    let differing = (1..).zip(lines(expected)).zip(lines(actual)).find(|((_, expected), actual)| expected != actual);
    if let Some(((number, expected), actual)) = differing {
        return Some(format!("output line {number}: expected\n{expected}\nbut got\n{actual}"));
    }
    let (expected, actual) = (expected.statistic("reductions")?, actual.statistic("reductions")?);
    (actual != expected).then(|| format!("spent {actual} reductions instead of {expected}"))
}

fn is_held_to_stock(mode: &[&str]) -> bool {
    mode == MODES[0] || mode.contains(&HOOK)
}

/// Stock Lua 5.4.4 does so on a rare program, depending on the layout of its heap.
fn has_broken_down(stock: &Run) -> bool {
    stock.status.signal() == Some(SEGMENTATION_FAULT) || stock.stderr.ends_with(": error in error handling\n")
}

/// What a mode is held to: stock Lua, or else the first mode.
fn reference(mode: &[&str], program: &str) -> Run {
    if is_held_to_stock(mode) { Run::of(STOCK, &[], program) } else { run(MODES[0], program) }
}

fn fail(seed: u64, mode: &[&str], program: &str, problem: &str) -> ! {
    let fault = |program: &str| {
        let expected = reference(mode, program);
        expected.status.success().then(|| difference(&expected, &run(mode, program))).flatten()
    };
    let whole = keep(&format!("random-{seed}.lua"), program);
    let shrunk = shrink::shrink(program, |program| fault(program).is_some());
    let problem = fault(&shrunk).unwrap_or_else(|| problem.into());
    let shrunk = keep(&format!("random-{seed}-shrunk.lua"), shrunk);
    panic!("seed {seed}, with {}: {problem}\nkept {} and {}", mode.join(" "), whole.display(), shrunk.display())
}

#[test]
fn all_modes_agree() {
    let (mut programs, mut compiled, mut exits) = (0, 0, 0);
    for seed in seeds(USUAL_PROGRAMS) {
        let program = generate::program(seed);
        // For a look at it, and in case the test itself is killed.
        let path = keep("random-last.lua", &program);
        let modes = MODES.into_iter().chain([MORE_MODES[seed as usize % MORE_MODES.len()]]);
        for mode in modes.filter(|mode| cfg!(feature = "jit") || mode[0] == "--jit=off") {
            let (expected, actual) = (reference(mode, &program), run(mode, &program));
            // The other modes are still compared.
            if is_held_to_stock(mode) && has_broken_down(&expected) {
                continue;
            }
            assert!(expected.status.success(), "seed {seed}: {} is no good: {}", path.display(), expected.stderr);
            if let Some(problem) = difference(&expected, &actual) {
                fail(seed, mode, &program, &problem);
            }
            let functions = actual.statistic("compiled-functions").expect("statistics");
            assert!(functions > 0 || ["--jit=off", "--jit=on"].contains(&mode[0]), "seed {seed}: nothing was compiled");
            compiled += functions;
            exits += actual.statistic("compiled-exits").expect("statistics");
        }
        programs += 1;
    }
    println!("{programs} programs, {compiled} functions compiled, {exits} exits from compiled code");
}
