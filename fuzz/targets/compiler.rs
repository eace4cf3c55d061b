//! The compiler accepts what stock Lua does, with the same messages, and its code verifies and does the same.
#![no_main]

use neap_fuzz::{Datum, Script, options};
use neap_vm::compiler::bytecode::Op;
use neap_vm::compiler::{Compilation, Function, compile, dump, undump};
use std::sync::LazyLock;

static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("compiler.lua"), 20_000));

/// Parts of the messages of limits and rules that differ, as docs/compatibility.md says.
const DIFFERENCES: [&str; 4] = ["stack overflow", "too many registers", "C-call boundary", "error in error handling"];

/// A table with holes has several borders.
fn takes_length(function: &Function) -> bool {
    function.code.iter().any(|instruction| instruction.op == Op::Length)
        || function.children.iter().any(|child| takes_length(child))
}

libfuzzer_sys::fuzz_target!(|source: &[u8]| {
    let whole = compile(source, b"=input");
    let mut compilation = Compilation::new(source.into(), b"=input");
    let stepped = std::iter::repeat_with(|| compilation.step(source.len() % 50)).flatten().next().unwrap();
    let [bytes, stepped] = [&whole, &stepped].map(|outcome| match outcome {
        Ok(function) => Ok(dump(function, false)),
        Err(error) => Err(error.to_string()),
    });
    assert_eq!(bytes, stepped);
    if let Ok(bytes) = bytes {
        assert_eq!(dump(&undump(&bytes, b"=dump").unwrap(), false), bytes);
    }

    let must_run = whole.is_ok_and(|function| !takes_length(&function));
    let arguments = [Datum::Text(source.into()), Datum::Boolean(must_run)];
    let Some(answer) = SCRIPT.on_neap(options(), &arguments) else { return };
    let differs = |values: &[Datum]| values.iter().any(|value| DIFFERENCES.iter().any(|part| value.contains(part)));
    if !differs(&answer.values) {
        let stock = SCRIPT.on_stock(&arguments);
        assert!(answer.values == stock || differs(&stock), "neap: {:?}\nstock: {stock:?}", answer.values);
    }
});
