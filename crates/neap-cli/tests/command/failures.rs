//! How the command ends.

use crate::{NEAP, Neap, neap};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

#[test]
fn syntax_error() {
    neap(["a.lua"]).file("a.lua", "print(1)\nx = = 2").fails("neap: a.lua:2: unexpected symbol near '='\n");
}

#[test]
fn runtime_error() {
    neap(["a.lua"]).file("a.lua", "local function f(t) return t.x end\nf()").fails(
        "neap: a.lua:1: attempt to index a nil value (local 't')\nstack traceback:\n\
         \ta.lua:1: in local 'f'\n\ta.lua:2: in main chunk\n\t[C]: in ?\n",
    );
}

#[test]
fn missing_file() {
    neap(["none.lua"]).fails("neap: cannot open none.lua: No such file or directory\n");
    neap(["."]).fails("neap: cannot read .: Is a directory\n");
}

#[test]
fn endless_recursion() {
    let (_, stderr) = neap(["-e", "local function f() return 1 + f() end f()"]).exits(1);
    assert!(stderr.starts_with("neap: (command line):1: stack overflow\nstack traceback:\n"), "{stderr}");
    assert!(stderr.contains("(skipping ") && stderr.lines().count() < 30, "{stderr}");
}

#[test]
fn error_objects() {
    neap(["-e", "error(setmetatable({}, {__tostring = function() return 'mine' end}))"]).fails("neap: mine\n");
    for (code, expected) in [
        ("error({})", "(error object is a table value)"),
        ("error()", "(error object is a nil value)"),
        ("error(12)", "12"),
        ("error(setmetatable({}, {__tostring = function() return {} end}))", "(error object is a table value)"),
    ] {
        let (_, stderr) = neap(["-e", code]).exits(1);
        assert!(stderr.starts_with(&format!("neap: {expected}\nstack traceback:\n")), "{stderr}");
    }
}

#[test]
fn an_error_stops_later_actions_but_not_finalizers() {
    let keep = "kept = setmetatable({}, {__gc = function() print 'finalized' end})";
    assert_eq!(neap(["-e", keep, "-e", "error()", "-e", "print 'later'"]).exits(1).0, "finalized\n");
}

#[test]
fn output_comes_before_the_error() {
    let (both, _) = Neap::through("/bin/sh", ["-c", "exec \"$0\" -e 'print(1) error(2)' 2>&1", NEAP]).exits(1);
    assert!(both.starts_with("1\nneap: 2\n"), "{both}");
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let mut neap = neap(["-e", "for i = 1, 1e7 do print(i) end"]);
    let mut child = neap.command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.signal(), &output.stderr[..]), (Some(libc::SIGPIPE), &b""[..]));
}

#[test]
fn bad_usage() {
    for (flag, named) in [("-x", "'-x'"), ("-e", "-e"), ("--slice=0", "--slice"), ("--jit=maybe", "'maybe'")] {
        let (_, stderr) = neap([flag]).exits(1);
        assert!(stderr.contains(named), "{stderr}");
    }
}

#[test]
fn nothing_runs_after_the_reduction_limit() {
    let code = "kept = setmetatable({}, {__gc = print}) print(pcall(function() while true do end end))";
    let (stdout, stderr) = neap(["--max-reductions", "5000", "-e", code]).exits(1);
    assert!(stdout.is_empty() && stderr.contains("reductions") && stderr.contains("in main chunk"), "{stderr}");
}

#[test]
fn an_error_in_the_script_ends_the_other_tasks_and_is_reported_once() {
    let (_, stderr) = neap(["-e", "require('neap.task').spawn(function() while true do end end) error 'x'"]).exits(1);
    assert!(stderr.starts_with("neap: (command line):1: x\n") && stderr.matches("neap:").count() == 1, "{stderr}");
}

#[test]
fn limits_hold_wherever_code_runs() {
    let places = [
        "setmetatable({}, { __gc = spin })",
        "setmetatable({}, { __gc = spin }) os.exit(0, true)",
        "local _ <close> = setmetatable({}, { __close = spin }) error()",
        "xpcall(error, spin)",
        "error(setmetatable({}, { __tostring = spin }))",
        "string.find(('a'):rep(40), ('a*'):rep(40) .. 'b')",
        "load(function() return 'x = 1 ' end)",
    ];
    for (limit, word) in [("--timeout=0.02", "timeout"), ("--max-reductions=100000", "reductions")] {
        for code in places {
            let (_, stderr) = neap([limit, "-e", "function spin() while true do end end", "-e", code]).exits(1);
            assert!(stderr.contains(word) && stderr.contains("stack traceback:"), "{code}: {stderr}");
        }
    }
}
