use crate::{compiled, scripts};
use neap_compiler::bytecode::{Instruction, Op};
use neap_compiler::{Function, dump, undump, verify};
use std::sync::Arc;

/// Where stock Lua's header ends and our marker begins.
const MARKER: usize = 31;

fn error_of(bytes: &[u8]) -> String {
    undump(bytes, b"=test").unwrap_err().to_string()
}

#[test]
fn round_trip() {
    for (_, source) in scripts() {
        let function = compiled(&source);
        assert_eq!(format!("{:?}", undump(&dump(&function, false), b"").unwrap()), format!("{function:?}"));
        let stripped = undump(&dump(&function, true), b"").unwrap();
        assert_eq!(stripped.code, function.code);
        assert!(stripped.source.is_none() && stripped.lines.is_empty());
        assert!(
            stripped.locals.len() == function.locals.len() && stripped.locals.iter().all(|own| own.name.is_empty())
        );
        assert_eq!(dump(&stripped, false), dump(&function, true));
    }
}

#[test]
fn every_prefix_is_truncated() {
    let bytes = dump(&compiled("local a = {x = 1.5} return function() return a end"), false);
    for length in 0..bytes.len() {
        assert_eq!(error_of(&bytes[..length]), "test: bad binary format (truncated chunk)");
    }
}

#[test]
fn foreign_dumps_are_named() {
    let changed = |index: usize| {
        let mut bytes = dump(&compiled(""), false);
        bytes[index] += 1;
        error_of(&bytes)
    };
    assert_eq!(changed(4), "test: bad binary format (version mismatch)");
    assert!(changed(MARKER).contains("luac"));
    assert!(changed(MARKER + 4).contains("another version of neap"));
}

/// Whatever still loads must be safe to inspect, and must stay inside its frame.
#[test]
fn corruption_never_panics() {
    for (_, source) in scripts() {
        let bytes = dump(&compiled(&source), false);
        for (index, flipped) in (0..bytes.len()).flat_map(|index| [1, 2, 8, 0x80, 0xff].map(|bits| (index, bits))) {
            let mut corrupt = bytes.clone();
            corrupt[index] ^= flipped;
            let Ok(function) = undump(&corrupt, b"") else { continue };
            function.listing();
            for pc in 0..function.code.len() {
                function.describe_callee(pc);
                function.reads(pc, |register| assert!(register < function.frame_size));
                function.writes(pc, |register| assert!(register < function.frame_size));
            }
        }
    }
}

#[test]
fn the_verifier_names_each_fault() {
    let fault = |source: &str, op: Op, spoil: fn(&mut Instruction)| {
        let mut function: Function = Arc::into_inner(compiled(source)).unwrap();
        spoil(function.code.iter_mut().find(|instruction| instruction.op == op).unwrap());
        verify(&function).unwrap_err().problem
    };
    assert_eq!(fault("", Op::Return, |last| last.op = Op::Close), "code runs off its end");
    assert_eq!(fault("local a", Op::LoadNil, |load| load.b = 3), "registers outside the frame");
    assert_eq!(fault("x = 1", Op::SetGlobal, |set| set.b = 1), "missing upvalue");
    assert_eq!(fault("x = x + 1", Op::AddK, |add| add.k = 0), "bad constant, template, child or index");
    assert_eq!(fault("x = {a = 1}", Op::NewTable, |new| new.b = 2), "bad constant, template, child or index");
    assert_eq!(fault("::a:: goto a", Op::Loop, |back| back.op = Op::Jump), "jump in the wrong direction");
    assert_eq!(fault("if x then end", Op::JumpIf, |test| test.jump = 9), "jump outside the code");
    assert_eq!(fault("if x then return ... end", Op::JumpIf, |test| test.jump = 2), "jump into a pair of instructions");
    assert_eq!(fault("for i = 1, 2 do end", Op::ForLoop, |back| back.jump = -1), "numeric loop with one end");
    assert_eq!(fault("for k in f do end", Op::IterTest, |test| test.op = Op::Jump), "unpaired iterator call");
    assert_eq!(fault("f(...)", Op::Vararg, |values| values.b = 1), "unpaired list of values");
    assert_eq!(fault("f(...)", Op::Vararg, |values| values.a = 1), "values below their list");
    assert_eq!(fault("return f()", Op::Return, |back| back.a = 1), "tail call without its return");

    const OPEN: &str = "open variable among temporaries";
    let captures = "do local a; g = function() return a end end ";
    let keep_open: fn(&mut Instruction) = |close| close.a = 1;
    for rest in ["f()", "x = x .. x", "return ...", "return f()", "while true do end", "for i = 1, 2 do end"] {
        assert_eq!(fault(&format!("{captures} {rest}"), Op::Close, keep_open), OPEN, "{rest}");
    }
    assert_eq!(fault("while x do local a <close> = x end", Op::Close, keep_open), OPEN);
    assert_eq!(fault("if x then local a <close> = x end f()", Op::Close, keep_open), OPEN);
    assert_eq!(fault("local a <close> = x", Op::Return, |back| back.c = 0), "return that leaves a variable open");
    let tail_call = "do local a <close> = x end local b; return f()";
    assert_eq!(fault(tail_call, Op::Close, keep_open), "tail call with a variable to be closed");
    let twice = "do local a <close> = x end local b <close> = x";
    assert_eq!(fault(twice, Op::Close, keep_open), "variables to be closed are out of order");
    assert_eq!(fault("local a; f(1); return a", Op::Return, |back| back.a = 3), "register read before it is written");
    let counter = "for i = 1, 2 do i = -i end";
    assert_eq!(fault(counter, Op::Negate, |negate| negate.a = 2), "numeric loop whose state was changed");
}
