use crate::{compiled, error_of, numbered, scripts};
use neap_compiler::{Compilation, CompileError, Function};
use std::sync::Arc;

/// The outcome, and the number of steps that it took.
fn stepped(source: &str, bytes: usize) -> (Result<Arc<Function>, CompileError>, usize) {
    let mut compilation = Compilation::new(source.into(), b"=test");
    (1..).find_map(|steps| Some((compilation.step(bytes)?, steps))).unwrap()
}

#[test]
fn step_size_changes_nothing() {
    for (_, source) in scripts() {
        for bytes in [0, 1, 7, 64, usize::MAX] {
            assert_eq!(stepped(&source, bytes).0.unwrap().listing(), compiled(&source).listing());
            let broken = format!("{source} )");
            assert_eq!(stepped(&broken, bytes).0.unwrap_err().to_string(), error_of(&broken));
        }
    }
}

#[test]
fn every_long_construct_is_split() {
    let shapes = [
        ("", "x = @ ", ""),
        ("", ";", ""),
        ("", "::l@::", ""),
        ("return {", "@,", "}"),
        ("return 1", "+@", ""),
        ("return a", ".b()", ""),
        ("function a", ".b", "() end"),
        ("if a then", " elseif a then", " end"),
        ("while a do if a then break", " elseif a then break", " end end"),
    ];
    for (start, piece, end) in shapes {
        let source = [start, &numbered(piece, 5000), end].concat();
        let (outcome, steps) = stepped(&source, 100);
        assert!(outcome.is_ok() && (source.len() / 130..=source.len() / 100 + 1).contains(&steps), "{piece}: {steps}");
    }
}

#[test]
fn a_compilation_can_change_threads() {
    let mut compilation = Compilation::new(b"x = 1 y = 2".into(), b"=test");
    assert!(compilation.step(1).is_none());
    assert!(std::thread::spawn(move || compilation.step(100)).join().unwrap().unwrap().is_ok());
}
