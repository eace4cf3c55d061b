//! The interpreter's handlers must jump to each other: one that calls the next would overflow the native stack.

use crate::{NEAP, Neap};
use neap_vm::compiler::bytecode::Op;
use neap_vm::compiler::{Function, compile};

/// Even one return address a turn would not fit in the stack that the command gets.
const TURNS: usize = 40_000;
const STACK_KIB: usize = 256;

const PRELUDE: &str = "
    collectgarbage 'stop'
    local function same(...) return ... end
    local function tail(x) return same(x) end
    local function tail_built_in(x) return type(x) end
    local function step(_, key) if not key then return 1 end end
    local meta = {__index = same, __newindex = same, __call = same, __close = same, __len = same, __concat = same,
        __unm = same, __add = same, __eq = same, __lt = same, __le = same}
    local object, other, up = setmetatable({}, meta), setmetatable({}, meta), 0
    local heir = setmetatable({}, {__index = {method = same}})
    local yielder = coroutine.wrap(function() while true do coroutine.yield() end end)
    local function run(body) body(7, 3, 2.5, 'a', {1, 2, field = 1, method = same}, nil) end";

/// Each gets a loop of its own, since whatever unwinds the native stack would hide the growth that others cause.
const STATEMENTS: &str = "
    x = i | x = 1.5 | local a, b | x = up | up = i | x = type | global = i | x = t.field | t.field = i | x = t.absent
    x = t[1] | t[1] = i | x = t[j] | t[j] = i | x = t[s] | t[s] = i | t:method() | heir:method() | x = {} | x = {i, a = j}
    x = {...} | x = function() end | x = ... | x = -i | x = -f | x = ~i | x = not i | x = #s | x = #t | x = s .. i
    if x then x = nil else x = 1 end | x = i == j | x = s == t | x = i < j | x = i <= f | x = s < s | x = i == 1
    x = f == 1.5 | x = i < 1 | x = i <= 1 | x = i > 1 | x = i >= 1 | x = 2; while x > 0 do x = x - 1 end
    for _ = 1, 2 do end | for _ = 1.0, 2 do end | for _ = 1, 0 do end | for _ in pairs(t) do end
    for _ in ipairs(t) do end | for _ in step do end | step() | same(i, j) | x = same(same(...)) | type(i) | tail(i)
    tail_built_in(i) | local a = i; x = function() return a end | local a <close> = nil | local a <close> = object
    x = object.a | object.a = 1 | object() | x = #object | x = object .. s | x = -object | x = object + 1
    x = object == other | x = object < other | x = object <= other | pcall(step) | pcall(error) | yielder()";

fn source() -> String {
    let mut statements: Vec<_> = STATEMENTS.trim().split(['|', '\n']).map(String::from).collect();
    for operator in ["+", "-", "*", "%", "^", "/", "//", "&", "|", "~", "<<", ">>"] {
        let operands = [("i", "j"), ("i", "2"), ("2", "i"), ("(i + 0.0)", "j")];
        statements.extend(operands.map(|(a, b)| format!("x = {a} {operator} {b}")));
    }
    let loops = statements
        .iter()
        .map(|statement| format!("run(function(i, j, f, s, t, x, ...) for _ = 1, {TURNS} do {statement} end end)\n"));
    format!("{PRELUDE}\n{}", loops.collect::<String>())
}

fn uses(function: &Function, op: Op) -> bool {
    function.code.iter().any(|instruction| instruction.op == op)
        || function.children.iter().any(|child| uses(child, op))
}

#[test]
fn no_instruction_grows_the_native_stack() {
    let source = source();
    let chunk = compile(source.as_bytes(), b"=loops").unwrap();
    let missing: Vec<_> = Op::ALL.iter().filter(|&&op| !uses(&chunk, op)).collect();
    assert!(missing.is_empty(), "no loop has {missing:?}");
    let line = format!("ulimit -s {STACK_KIB} && exec \"$0\" --jit off --slice {} loops.lua", u32::MAX);
    Neap::through("/bin/sh", ["-c", &line, NEAP]).file("loops.lua", source).prints("");
}
