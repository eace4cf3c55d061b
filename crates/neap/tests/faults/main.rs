//! Fails each allocation in turn, and ends a call at each reduction in turn, in scripts that use every feature.
//!
//! Usually a seeded sample of the points is tried. `NEAP_FAULTS=all` tries them all, in every mode.
#![cfg(feature = "tokio")]

mod leaks;
mod trial;

use neap::{CompiledChunk, LuaOptions, Warmup};
use std::sync::Mutex;
use trial::{Fault, Subject};

/// For each script and fault.
const USUAL_POINTS: usize = 10;

/// Leaks are counted for the whole process.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

fn modes() -> [(&'static str, LuaOptions); 4] {
    [
        ("interpreted", LuaOptions::new().jit(false)),
        ("eager", LuaOptions::new().warmup(Warmup::Eager)),
        ("hasty", LuaOptions::new().hasty().slice(7)),
        ("stressed", LuaOptions::new().jit(false).stress().slice(2)),
    ]
}

fn sweep(name: &'static str, source: &str) {
    let _turn = ONE_AT_A_TIME.lock();
    let is_exhaustive = std::env::var("NEAP_FAULTS").is_ok_and(|value| value == "all");
    let (mut random, mut trials) = (fastrand::Rng::with_seed(1), 0);
    let mut problems = Vec::new();
    for (mode, options) in modes() {
        let subject = Subject::new(name, CompiledChunk::new(&format!("={name}"), source).unwrap(), options);
        for &fault in Fault::ALL {
            let all = 0..subject.points(fault);
            let points = if is_exhaustive { all.collect() } else { random.choose_multiple(all, USUAL_POINTS) };
            for point in points {
                trials += 1;
                if let Err(problem) = leaks::watch(|| subject.suffer(fault, point)) {
                    problems.push(format!("{name}, {mode}, {fault:?} at {point}: {problem}"));
                    break;
                }
            }
        }
        assert!(problems.is_empty(), "{}", problems.join("\n"));
    }
    let _ = std::fs::remove_file(trial::socket_path());
    println!("{name}: {trials} trials");
}

macro_rules! scripts {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            sweep(stringify!($name), include_str!(concat!("scripts/", stringify!($name), ".lua")));
        }
    )*};
}

scripts!(tables strings loading functions coroutines collector channels scopes host files sockets isolates);
