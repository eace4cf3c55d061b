use crate::compiled;
use neap_compiler::Origin;
use neap_compiler::bytecode::Op;

fn text(origin: Option<Origin>) -> String {
    origin.map_or(String::new(), |origin| format!("{} {}", origin.kind, origin.name.escape_ascii()))
}

#[test]
fn callees_are_named_as_in_stock_lua() {
    let long = "n".repeat(50);
    let cases = [
        ("f()", "global f"),
        ("local f f()", "local f"),
        ("local _ENV = {} f()", "global f"),
        ("_ENV()", "upvalue _ENV"),
        ("t.f()", "field f"),
        ("t._ENV.f()", "field f"),
        ("t:f()", "method f"),
        ("t[1]()", "field integer index"),
        ("t[300]()", "field ?"),
        ("local k = 'f' t[k]()", "field ?"),
        ("('text')()", "constant text"),
        ("(f or g)()", ""),
        ("if x then f(a or b) end", "global f"),
        (&format!("{long}()"), &format!("global {long}")),
        (&format!("t:{long}()"), &format!("method {long}")),
        ("for k in f do end", "for iterator for iterator"),
        ("local a = x // 2", "metamethod idiv"),
    ];
    for (source, expected) in cases {
        let function = compiled(source);
        let pc = function.code.iter().position(|call| matches!(call.op, Op::Call | Op::IterCall | Op::FloorDivK));
        assert_eq!(text(function.describe_callee(pc.unwrap())), expected, "for {source}");
    }
}

#[test]
fn locals_and_lines() {
    let function = compiled("local a\ndo local b end\nfor k in a do\nf()\nend");
    let pc = function.code.iter().position(|call| call.op == Op::Call).unwrap();
    let locals: Vec<_> = function.locals_at(pc).map(|local| (&*local.name, local.register)).collect();
    let state = &b"(for state)"[..];
    assert_eq!(locals, [(&b"a"[..], 0), (state, 1), (state, 2), (state, 3), (state, 4), (b"k", 6)]);
    assert_eq!(function.line_at(pc), Some(4));
}

#[test]
fn a_call_reads_its_fixed_arguments_but_not_its_link() {
    let function = compiled("local a, b = f(1, 2, ...)");
    let pc = function.code.iter().position(|call| call.op == Op::Call).unwrap();
    let (mut reads, mut writes) = (Vec::new(), Vec::new());
    function.reads(pc, |register| reads.push(register));
    function.writes(pc, |register| writes.push(register));
    assert_eq!((reads, writes), (vec![0, 2, 3], vec![0, 1]));
}
