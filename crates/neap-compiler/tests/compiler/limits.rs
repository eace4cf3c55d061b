use crate::{compiled, error_of, numbered};

#[test]
fn nesting_is_limited() {
    let shapes = [
        ("return ", "(", "1", ")"),
        ("return ", "{", "", "}"),
        ("return ", "{a = 1, b = 2, 3, c = ", "1", "}"),
        ("local t return ", "t[", "1", "]"),
        ("return ", "not ", "x", ""),
        ("return ", "x .. ", "x", ""),
        ("return ", "x ^ ", "x", ""),
        ("x", ", x", " = 1", ""),
        ("", "do ", "", " end"),
        ("", "if x then else ", "", " end"),
        ("", "while x do ", "", " end"),
        ("", "function f() ", "", " end"),
    ];
    for (start, opening, middle, closing) in shapes {
        let nested = |depth| [start, &opening.repeat(depth), middle, &closing.repeat(depth)].concat();
        compiled(&nested(95));
        let error = error_of(&nested(10_000));
        assert!(error == "C stack overflow" || error.contains("too many registers"), "{opening}: {error}");
    }
}

#[test]
fn gathering_fields_leaves_room_to_nest() {
    compiled(&format!("return {}1{}", "{a = 1, b = 2, c = 3, next = ".repeat(190), "}".repeat(190)));
    compiled(&format!("{} return {{{}}}", numbered("local a@ ", 200), numbered("x@ = f(1, 2, 3), ", 99)));
}

#[test]
fn variables_are_limited() {
    compiled(&numbered("local a@ ", 200));
    let expected = "test:1: too many local variables (limit is 200) in main function near <eof>";
    assert_eq!(error_of(&numbered("local a@ ", 201)), expected);
}

#[test]
fn upvalues_are_limited() {
    let (outer, inner) = (numbered("local a@ ", 128), numbered("local b@ ", 128));
    let source = format!("{outer} function f() {inner}\nfunction g() return 1{} end end", numbered(" + a@ + b@", 128));
    assert_eq!(error_of(&source), "test:2: too many upvalues (limit is 255) in function at line 2 near 'end'");
}

#[test]
fn registers_are_limited() {
    compiled(&format!("f(1{})", ", 1".repeat(250)));
    let expected = "test:1: function or expression needs too many registers near '1'";
    assert_eq!(error_of(&format!("f(1{})", ", 1".repeat(260))), expected);
}

/// Quadratic time on any of these would take minutes.
#[test]
fn long_chains_compile() {
    let many = |piece| numbered(piece, 100_000);
    compiled(&format!("local a return a{}", many(" or a")));
    compiled(&format!("local a return a{}", many(" + @.5")));
    compiled(&format!("local a return a{}", many(".b@")));
    compiled(&format!("if a then {} end", many("elseif a == @ then f() ")));
    compiled(&format!("{} {}", many("goto l@ "), many("::l@:: f() ")));
    compiled(&format!("while a do {} end", many("if a then break end ")));
    compiled(&format!("return {{{}}}", many("@, ['k@'] = 1, [a] = 2, ")));
}
