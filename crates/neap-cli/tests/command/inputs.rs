//! Scripts, their arguments and the environment.

use crate::neap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

#[test]
fn everything_after_the_script_is_for_the_script() {
    neap(["-W", "a.lua", "-e", "--", "", "--help"])
        .file("a.lua", "print(arg[-1], arg[0], #arg, ...)")
        .prints("-W\ta.lua\t4\t-e\t--\t\t--help\n");
    neap(["a.lua", "--", "x"]).file("a.lua", "print(...)").prints("--\tx\n");
}

#[test]
fn with_no_script_arg_starts_at_the_command() {
    neap(["-e", "print(arg[-1], arg[1], #arg)"]).prints("nil\t-e\t2\n");
}

#[test]
fn earlier_code_can_change_the_arguments() {
    neap(["-e", "arg[2] = 'b'", "a.lua", "a"]).file("a.lua", "print(...)").prints("a\tb\n");
    neap(["-e", "arg = nil", "a.lua"]).file("a.lua", "").fails("neap: 'arg' is not a table\n");
}

#[test]
fn standard_input() {
    neap([]).stdin("print(1)").prints("1\n");
    neap(["-", "a", "-b"]).stdin("#!neap\nprint(arg[0], ...)").prints("-\ta\t-b\n");
    neap(["-e", "print(2)"]).stdin("print(1)").prints("2\n");
    neap(["-"]).stdin("x =").fails("neap: stdin:1: unexpected symbol near <eof>\n");
}

#[test]
fn two_dashes_end_the_options() {
    neap(["--", "-"]).file("-", "print 'file'").stdin("print 'stdin'").prints("file\n");
    neap(["--", "-e", "x"]).file("-e", "print(arg[-1], ...)").prints("--\tx\n");
}

#[test]
fn a_preamble_keeps_line_numbers() {
    let source = b"\xef\xbb\xbf#!/usr/bin/env neap\r\n\r\nprint(#'\xff', pcall(function() error 'here' end))";
    neap(["a.lua"]).file("a.lua", source).prints("1\tfalse\ta.lua:3: here\n");
    neap(["a.lua"]).file("a.lua", "#only").prints("");
}

#[test]
fn paths_and_arguments_are_bytes() {
    let name = OsStr::from_bytes(b"\xff.lua");
    let source = r"print(arg[0] == '\xff.lua', ... == '\xfe')";
    neap([]).argument(name).argument(OsStr::from_bytes(b"\xfe")).file(name, source).prints("true\ttrue\n");
}

#[test]
fn init_runs_first() {
    neap(["-e", "print(x)"]).variable("LUA_INIT", "x = #arg").prints("2\n");
    neap(["-e", "print(x)"]).variable("LUA_INIT", "x = 1").variable("LUA_INIT_5_4", "x = 5").prints("5\n");
    neap(["-e", "print(x)"]).variable("LUA_INIT", "@a.lua").file("a.lua", "x = 3").prints("3\n");
    neap(["-e", ""]).variable("LUA_INIT", "?").fails("neap: LUA_INIT:1: unexpected symbol near '?'\n");
}

#[test]
fn search_paths() {
    let show = || neap(["-e", "print(package.path)"]);
    let (default, _) = show().exits(0);
    let default = default.trim_end();
    show().variable("LUA_PATH", "a").variable("LUA_PATH_5_4", "b").prints("b\n");
    show().variable("LUA_PATH", "a;;b").prints(&format!("a;{default};b\n"));
    show().variable("LUA_PATH", ";;").prints(&format!("{default}\n"));
    neap(["-e", "print(package.cpath)"]).variable("LUA_CPATH", "c").prints("c\n");
}

#[test]
fn the_environment_can_be_ignored() {
    neap(["-E", "-e", "print(package.path == 'a', debug.getregistry().LUA_NOENV)"])
        .variable("LUA_INIT", "error()")
        .variable("LUA_PATH", "a")
        .prints("false\ttrue\n");
}
