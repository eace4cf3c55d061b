//! What tasks show outside the program: reports, limits, counters and output.

use crate::{NEAP, neap};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

const TASK: &str = "-ltask=neap.task";

fn counter(stderr: &str, name: &str) -> u64 {
    stderr.lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok()).expect("it is among the statistics")
}

#[test]
fn a_failed_task_is_reported_once() {
    neap([TASK, "-e", "task.spawn(function() error('oops') end)"]).fails(
        "neap: task 2 failed: (command line):1: oops\nstack traceback:\n\t[C]: in function 'error'\n\
         \t(command line):1: in function <(command line):1>\n\t(command line):1: spawned here\n\
         neap: 1 task failed and was never joined\n",
    );
}

#[test]
fn errors_that_somebody_takes_are_not_reported() {
    neap([TASK, "-e", "local t = task.spawn(error, 'oops') pcall(t.join, t)"]).prints("");
    neap([TASK, "-e", "pcall(task.scope, function(scope) scope:spawn(error, 'oops') end)"]).prints("");
    neap([TASK, "-e", "local t = task.spawn(task.sleep, 9) task.yield() t:cancel()"]).prints("");
}

#[test]
fn the_reduction_limit_is_exact() {
    for slice in ["1", "7", "10000"] {
        let spin = "for _ = 1, 3 do task.spawn(function() while true do end end) end";
        let (_, stderr) = neap(["--stats", "--slice", slice, "--max-reductions=12345", TASK, "-e", spin]).exits(1);
        assert!(stderr.contains("limit of 12345 reductions\nstack traceback:\n\t(command line):1:"), "{stderr}");
        assert_eq!(counter(&stderr, "reductions"), 12345);
    }
}

#[test]
fn switches_are_counted() {
    let code = "task.spawn(function() for _ = 1, 5 do task.yield() end end) for _ = 1, 5 do task.yield() end";
    assert_eq!(counter(&neap(["--stats", TASK, "-e", code]).exits(0).1, "switches"), 11);
}

#[test]
fn output_is_written_before_a_long_sleep() {
    let mut command = Command::new(NEAP);
    let mut child = command.args([TASK, "-e", "print('up') task.sleep(20)"]).stdout(Stdio::piped()).spawn().unwrap();
    let (start, mut line) = (std::time::Instant::now(), String::new());
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!((&*line, start.elapsed().as_secs() < 20), ("up\n", true));
}

#[test]
fn the_heartbeat_example_stays_on_time() {
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/heartbeat.lua");
    let (stdout, _) = neap(["--clock=virtual", example]).exits(0);
    assert_eq!(stdout.lines().filter(|line| line.starts_with("beat") && line.contains(", 0.")).count(), 5, "{stdout}");
    assert!(stdout.contains("1000000 tasks added up to 333333833333500000"), "{stdout}");
}

#[test]
fn a_call_blocks_in_place_when_the_system_gives_no_thread() {
    let code = "task.spawn(task.sleep, 0.01) print(os.execute 'exit 3')";
    let (stdout, _) = neap([TASK, "-e", code]).variable("RUST_MIN_STACK", &(1_u64 << 60).to_string()).exits(0);
    assert_eq!(stdout, "nil\texit\t3\n");
}
