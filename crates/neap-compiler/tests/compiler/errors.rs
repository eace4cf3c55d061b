use crate::error_of;
use neap_compiler::{compile, short_source};

/// The messages are those of stock Lua 5.4.
const CASES: &[(&str, &str)] = &[
    ("x =", "1: unexpected symbol near <eof>"),
    ("x = 1 1", "1: unexpected symbol near '1'"),
    ("x", "1: syntax error near <eof>"),
    ("(x) = 1", "1: syntax error near '='"),
    ("f() = 1", "1: syntax error near '='"),
    ("return 1; x = 2", "1: <eof> expected near 'x'"),
    ("end", "1: <eof> expected near 'end'"),
    ("x = {1,\n\n2 3}", "3: '}' expected (to close '{' at line 1) near '3'"),
    ("x = (1", "1: ')' expected near <eof>"),
    ("if x\nthen", "2: 'end' expected (to close 'if' at line 1) near <eof>"),
    ("while x y", "1: 'do' expected near 'y'"),
    ("for x y", "1: '=' or 'in' expected near 'y'"),
    ("for x = 1 do end", "1: ',' expected near 'do'"),
    ("local 1", "1: <name> expected near '1'"),
    ("x.end = 1", "1: <name> expected near 'end'"),
    ("x:y z", "1: function arguments expected near 'z'"),
    ("function f(a,) end", "1: <name> or '...' expected near ')'"),
    ("function f(..., a) end", "1: ')' expected near ','"),
    ("function f() return ... end", "1: cannot use '...' outside a vararg function near '...'"),
    ("x = 1 'a\\tb'", "1: unexpected symbol near ''a\tb''"),
    ("x = 1 [==[\nlong]==]", "2: unexpected symbol near '[==[long]==]'"),
    ("x = \x01", "1: unexpected symbol near '<\\1>'"),
    ("x = $", "1: unexpected symbol near '$'"),
    ("x = 3x", "1: malformed number near '3x'"),
    ("x = 1..2", "1: malformed number near '1..2'"),
    ("x = 0x", "1: malformed number near '0x'"),
    ("x = 1e+", "1: malformed number near '1e+'"),
    ("x = 'abc", "1: unfinished string near <eof>"),
    ("x = 'abc\ndef'", "1: unfinished string near ''abc'"),
    ("x = [==[\n]=]", "2: unfinished long string (starting at line 1) near <eof>"),
    ("--[[\r\n\n\r", "3: unfinished long comment (starting at line 1) near <eof>"),
    ("x = [=", "1: invalid long string delimiter near '[='"),
    ("x = 'a\\n\\q'", "1: invalid escape sequence near ''a\n\\q'"),
    ("x = '\\x5g'", "1: hexadecimal digit expected near ''\\x5g'"),
    ("x = '\\256'", "1: decimal escape too large near ''\\256''"),
    ("x = '\\u1'", "1: missing '{' near ''\\u1'"),
    ("x = '\\u{1'", "1: missing '}' near ''\\u{1''"),
    ("x = '\\u{80000000}'", "1: UTF-8 value too large near ''\\u{80000000'"),
    ("break", "1: break outside loop at line 1"),
    ("goto nowhere", "1: no visible label 'nowhere' for <goto> at line 1"),
    ("goto a do ::a:: end", "1: no visible label 'a' for <goto> at line 1"),
    ("::a:: function f() goto a end", "1: no visible label 'a' for <goto> at line 1"),
    ("::a:: x = 1\n::a::", "2: label 'a' already defined on line 1"),
    ("goto a local x ::a:: print(x)", "1: <goto a> at line 1 jumps into the scope of local 'x'"),
    ("repeat goto a local x ::a:: until x", "1: <goto a> at line 1 jumps into the scope of local 'x'"),
    ("local x <const> = 1 x = 2", "1: attempt to assign to const variable 'x'"),
    ("local x <const> = {} function f() x = 2 end", "1: attempt to assign to const variable 'x'"),
    ("local x <close> function x() end", "1: attempt to assign to const variable 'x'"),
    ("local x <static>", "1: unknown attribute 'static'"),
    ("local x <close>, y <close>", "1: multiple to-be-closed variables in local list"),
];

#[test]
fn messages_are_stock() {
    for (source, message) in CASES {
        assert_eq!(error_of(source), format!("test:{message}"), "for {source:?}");
    }
}

#[test]
fn messages_quote_bytes_as_they_are() {
    assert_eq!(compile(b"x = 1 '\xff'", b"=test").unwrap_err().message, b"test:1: unexpected symbol near ''\xff''");
}

#[test]
fn chunk_names_are_shortened() {
    let short = |name: &str| String::from_utf8(short_source(name.as_bytes())).unwrap();
    assert_eq!(short("=stdin"), "stdin");
    assert_eq!(short("@a.lua"), "a.lua");
    assert_eq!(short("x = 1"), r#"[string "x = 1"]"#);
    assert_eq!(short("x = 1\ny = 2"), r#"[string "x = 1..."]"#);
    let letters = |count| "x".repeat(count);
    assert_eq!(short(&format!("={}", letters(99))), letters(59));
    assert_eq!(short(&format!("@{}.lua", letters(99))), format!("...{}.lua", letters(52)));
    assert_eq!(short(&letters(45)), format!(r#"[string "{}..."]"#, letters(45)));
}
