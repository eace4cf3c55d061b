//! The prompt, fed from a file.

use crate::neap;

/// Gives what follows the version line, and stderr.
fn converse(input: &str) -> (String, String) {
    let (stdout, stderr) = neap(["-i"]).stdin(input).exits(0);
    (stdout.split_once('\n').unwrap().1.into(), stderr)
}

#[test]
fn expressions_are_printed() {
    assert_eq!(converse("x = 2\nx + 1, nil\n=x\nprint 'a'\n").0, "> > 3\tnil\n> 2\n> a\n> \n");
}

#[test]
fn a_statement_can_take_several_lines() {
    assert_eq!(converse("for i = 1, 2 do -- twice\nprint(i)\nend\n").0, "> >> >> 1\n2\n> \n");
    assert_eq!(converse("if x then").1, "stdin:1: 'end' expected near <eof>\n");
}

#[test]
fn errors_do_not_end_it() {
    let (stdout, stderr) = converse("x = = 1\nerror 'no'\n1\nprint = nil\n2\n");
    assert_eq!(stdout, "> > > 1\n> > > \n");
    assert!(stderr.starts_with("stdin:1: unexpected symbol near '='\nstdin:1: no\nstack traceback:\n"), "{stderr}");
    assert!(stderr.ends_with("error calling 'print' (attempt to call a nil value)\n"), "{stderr}");
}

#[test]
fn prompts_can_be_changed() {
    let input = "_PROMPT, _PROMPT2 = 1, setmetatable({}, {__tostring = function() return '+' end})\ndo\nend\n";
    assert_eq!(converse(input).0, "> 1+1\n");
}

#[test]
fn tasks_run_while_it_waits() {
    let code = "local task = require 'neap.task' task.spawn(function() task.sleep(0.01) print 'meanwhile' end)";
    let mut running = neap(["-e", code, "-i"]).start();
    running.line();
    assert_eq!(running.line(), "> meanwhile");
}
