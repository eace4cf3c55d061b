//! Signals, standard streams that stall, and the examples that need no sockets.

use crate::running::{EXAMPLES, Running};
use crate::{NEAP, Neap, neap};
use libc::{SIGINT, SIGQUIT, SIGTERM, SIGUSR1};
use std::io::{BufRead, BufReader, Write};
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::ptr::{null, null_mut};
use std::time::Duration;

const PRELUDE: &str = "task = require 'neap.task'
    function say(text) print(text) io.flush() end
    function on_close(f) return setmetatable({}, { __close = f }) end";

/// Gives it back once it has said that it is up.
fn start(code: &str) -> Running {
    let mut running = neap(["-e", PRELUDE, "-e", code]).start();
    assert_eq!(running.line(), "up");
    running
}

#[test]
fn a_signal_to_stop_runs_the_clean_up() {
    let sockets = "require('neap.net').listen('127.0.0.1', 0):accept()";
    let activities = ["while true do end", "task.sleep(100)", "io.read()", "os.execute('exec /bin/sleep 100')"];
    for activity in activities.into_iter().chain(cfg!(feature = "net").then_some(sockets)) {
        for signal in [SIGINT, SIGTERM] {
            let running =
                start(&format!("local _ <close> = on_close(function() print 'clean' end) say 'up' {activity}"));
            std::thread::sleep(Duration::from_millis(20));
            running.signal(signal);
            let (status, stdout, _) = running.finish();
            assert_eq!((status.signal(), &*stdout), (Some(signal), "clean\n"), "{activity}");
        }
    }
}

#[test]
fn a_second_signal_exits() {
    for delay in [0, 100] {
        let mut running =
            start("local _ <close> = on_close(function() say 'stuck' while true do end end) say 'up' task.sleep(100)");
        running.signal(SIGTERM);
        assert_eq!(running.line(), "stuck");
        std::thread::sleep(Duration::from_millis(delay));
        running.signal(SIGTERM);
        assert_eq!(running.finish().0.signal(), Some(SIGTERM));
    }
}

#[test]
fn a_channel_takes_signals_until_it_is_closed() {
    let mut running = start(
        "local signals = require('neap.signal').listen('TERM', 'USR1')
        say 'up' say(signals:recv())
        local name = signals:recv()
        signals:close() say(name) task.sleep(100)",
    );
    for (signal, name) in [(SIGUSR1, "USR1"), (SIGTERM, "TERM")] {
        running.signal(signal);
        assert_eq!(running.line(), name);
    }
    running.signal(SIGTERM);
    let (status, _, stderr) = running.finish();
    assert_eq!((status.signal(), stderr.trim_end()), (Some(SIGTERM), ""));
}

#[test]
fn a_signal_that_was_ignored_at_the_start_is_ignored_once_nobody_listens() {
    let code = "require('neap.signal').listen('HUP'):close() os.execute('kill -HUP $PPID')
        require('neap.task').sleep(0.01) print 'alive'";
    Neap::through("/usr/bin/env", ["--ignore-signal=HUP", NEAP, "-e", code]).prints("alive\n");
}

#[test]
fn writers_to_a_stalled_standard_output_keep_no_copies() {
    let code = "local long = ('x'):rep(1 << 20)
        for _ = 1, 100 do task.daemon(print, long) task.daemon(io.write, long) end
        for _ = 1, 100 do task.timeout(1e-4, print, long) end
        io.stderr:write(io.open('/proc/self/status'):read('a'):match('VmHWM:%s*(%d+)') // 1024, '\\n')";
    let mut running = neap(["-e", PRELUDE, "-e", code]).start();
    let resident: u32 = running.error_line().parse().unwrap();
    assert!(resident < 90 || cfg!(address_sanitizer), "{resident} MB");
    assert!(running.finish().0.success());
}

#[test]
fn what_a_busy_program_has_printed_comes_out() {
    let with_child = cfg!(feature = "net").then_some("require('neap.isolate').spawn('return'):join()");
    for before in [""].into_iter().chain(with_child) {
        let running = start(&format!("{before} print 'up' while true do end"));
        running.signal(SIGTERM);
        assert_eq!(running.finish().0.signal(), Some(SIGTERM));
    }
}

#[test]
fn a_write_behind_two_reads_blocks_only_its_task() {
    let code = "os.execute 'mkfifo both'
        local file, other = io.open('both', 'r+'), io.open('both', 'w')
        -- The write may fall between the two reads.
        task.spawn(function() print(file:read()) print((file:read():gsub('^x', ''))) end)
        task.sleep(0.01)
        task.spawn(file.write, file, 'x')
        for line in ('one two'):gmatch '%S+' do task.sleep(0.01) other:write(line, '\\n'):flush() end";
    Neap::through("/usr/bin/timeout", ["--signal=KILL", "60", NEAP, "-e", PRELUDE, "-e", code]).prints("one\ntwo\n");
}

#[test]
fn a_write_to_a_pipe_keeps_what_was_read_ahead() {
    let code = "os.execute 'mkfifo both'
        local file = io.open('both', 'r+')
        print(file:write('one\\ntwo\\n'):read())
        print(file:write('three\\n'):read())";
    neap(["-e", code]).prints("one\ntwo\n");
}

#[test]
fn a_failure_to_write_is_kept_for_a_busy_programs_flush() {
    let mut command = neap(["-e", "io.write 'x' for _ = 1, 2e7 do end io.stderr:write((select(2, io.flush())))"]);
    command.command.stdout(std::fs::File::create("/dev/full").unwrap());
    assert_eq!(command.exits(0).1, "No space left on device");
}

#[test]
fn a_cancelled_task_prints_beside_a_stalled_writer_without_waiting() {
    let code = "local writer = task.spawn(print, ('x'):rep(3 << 20))
        local cleaner = task.spawn(function() pcall(task.sleep, 100) print 'clean' io.stderr:write 'done\\n' end)
        repeat task.sleep(0.001) until writer:status() == 'waiting' and cleaner:status() == 'waiting'
        cleaner:cancel()";
    let mut running = neap(["-e", PRELUDE, "-e", code]).start();
    assert_eq!(running.error_line(), "done");
    assert!(running.finish().1.ends_with("x\nclean\n"));
}

#[test]
fn a_stalled_terminal_blocks_only_its_writers() {
    let (mut master, mut slave) = (0, 0);
    // SAFETY: it fills in two descriptors, which nothing else owns.
    let [_unread, terminal] = unsafe {
        assert_eq!(libc::openpty(&mut master, &mut slave, null_mut(), null(), null()), 0);
        [master, slave].map(|descriptor| OwnedFd::from_raw_fd(descriptor))
    };
    let code = "local writer = task.spawn(function() while true do print(('x'):rep(1000)) end end)
        for _ = 1, 20 do repeat task.sleep(0.001) until writer:status() == 'waiting' end
        io.stderr:write('alive\\n') task.sleep(100)";
    let mut command = Neap::through("/usr/bin/timeout", ["--kill-after=1", "60", NEAP, "-e", PRELUDE, "-e", code]);
    let mut child = command.command.stdout(terminal).stderr(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(child.stderr.take().unwrap()).lines().next();
    // SAFETY: it touches no memory. `timeout` leads a group of its own, and has not been waited for.
    unsafe { libc::kill(-(child.id() as i32), libc::SIGKILL) };
    child.wait().unwrap();
    assert_eq!(line.unwrap().unwrap(), "alive");
}

#[test]
fn sigquit_shows_the_tasks_and_changes_no_schedule() {
    let code = "local order, reader = 0, task.daemon(io.read):name('reader')
        local function spin(n) for _ = 1, 2e6 do order = (order * 31 + n) % 1000003 end end
        say 'up'
        local other = task.spawn(spin, 1)
        spin(2) other:join() print(order)";
    let (quiet, shown) = (start(code).finish(), start(code));
    shown.signal(SIGQUIT);
    let (status, stdout, stderr) = shown.finish();
    assert_eq!((status.code(), stdout), (Some(0), quiet.1));
    assert!(stderr.contains("the main task: ") && stderr.contains("\"reader\": "), "{stderr}");
}

#[test]
fn ctrl_c_goes_back_to_the_prompt() {
    let mut running = neap(["-e", PRELUDE, "-i"]).start();
    running.stdin.write_all(b"say 'up' while true do end\nsay 'again' os.exit(3)\n").unwrap();
    while !running.line().ends_with("up") {}
    running.signal(SIGINT);
    let (status, stdout, _) = running.finish();
    assert_eq!((status.code(), &*stdout), (Some(3), "> again\n"));
}

#[test]
fn standard_input_blocks_only_its_reader() {
    let mut running = start("task.spawn(function() task.sleep(0.001) say 'up' end) print(io.read())");
    running.stdin.write_all(b"typed\n").unwrap();
    assert_eq!(running.finish().1, "typed\n");
}

#[test]
fn a_stalled_standard_output_blocks_only_its_writers_and_loses_nothing() {
    let code = "local writer = task.spawn(function() for n = 1, 100000 do print(n) end end)
        repeat task.sleep(0.001) until writer:status() == 'waiting'
        io.stderr:write('alive\\n')";
    let mut running = neap(["-e", PRELUDE, "-e", code]).start();
    assert_eq!(running.error_line(), "alive");
    assert!(running.finish().1.lines().map(|line| line.parse::<u32>().unwrap()).eq(1..=100_000));
}

#[test]
fn the_worker_pool_finishes_what_it_has_accepted() {
    let example = format!("{EXAMPLES}/worker_pool.lua");
    neap(["--clock=virtual", &example, "100"]).prints("working\nfinished 100 of 100 jobs, with at most 12 under way\n");

    let mut running = neap([&example]).start();
    assert_eq!(running.line(), "working");
    running.signal(SIGTERM);
    let (status, stdout, _) = running.finish();
    let words: Vec<_> = stdout.split(' ').collect();
    assert!(status.success() && words[1] == words[3] && words[1] != "0", "{stdout}");
}

#[test]
fn a_seed_finds_the_race_and_replays_it() {
    let example = format!("{EXAMPLES}/race.lua");
    let passes = |seed: u32, mode| neap([&format!("--seed={seed}"), &example, mode]).start().finish().0.success();
    neap([&example]).prints("balance 400\n");
    let seed = (1..=100).find(|seed| !passes(*seed, "racy")).expect("some seed finds it");
    assert!(!passes(seed, "racy") && passes(seed, "locked"));
}
