//! What child isolates do to the process: its output, signals, exit and statistics.

use crate::neap;
use crate::running::EXAMPLES;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::os::unix::process::ExitStatusExt;

const PRELUDE: &str = "isolate, task = require 'neap.isolate', require 'neap.task'";

#[test]
fn lines_are_neither_lost_nor_torn() {
    let code = "local function talk(letter)
            for line = 1, 3000 do
                io.write(letter) print(letter:rep(line % 500 == 0 and 100000 or line % 90), line)
            end
        end
        for letter in ('abc'):gmatch '.' do isolate.spawn(talk, nil, letter) end
        talk 'd'";
    let (stdout, _) = neap(["--workers=3", "-e", PRELUDE, "-e", code]).exits(0);
    let mut counts = [0; 4];
    for (letters, number) in stdout.lines().map(|line| line.split_once('\t').unwrap()) {
        let count = &mut counts[usize::from(letters.as_bytes()[0] - b'a')];
        *count += 1;
        assert_eq!(number, count.to_string());
        assert_eq!(letters, letters[..1].repeat(1 + if *count % 500 == 0 { 100_000 } else { *count % 90 }));
    }
    assert_eq!(counts, [3000; 4]);
}

#[test]
fn exit_in_any_isolate_flushes_the_files_of_all() {
    for (in_child, in_main) in [("os.exit(7)", ""), ("", "os.exit(7)")] {
        let code = format!(
            "local file, ready = io.open('/dev/stdout', 'a'), isolate.channel()
            file:write 'main\\n'
            local child = isolate.spawn(function()
                local file = io.open('/dev/stdout', 'a') file:write 'child\\n' ready:send(1) {in_child} while true do end
            end)
            ready:recv() {in_main} pcall(child.join, child) print 'not reached'"
        );
        let (stdout, stderr) = neap(["--stats", "-e", PRELUDE, "-e", &code]).exits(7);
        assert_eq!(stdout, "child\nmain\n");
        assert!(stderr.starts_with("reductions ") && stderr.ends_with("isolates 1\n"), "{stderr}");
    }
}

#[test]
fn signals_reach_children() {
    let code = "isolate.spawn(function()
        local _ <close> = setmetatable({}, { __close = function() print 'clean' end })
        print 'up' io.flush() while true do end
    end)";
    let mut running = neap(["-e", PRELUDE, "-e", code]).start();
    assert_eq!(running.line(), "up");
    running.signal(libc::SIGQUIT);
    while running.error_line() != "in isolate 2:" {}
    running.signal(libc::SIGTERM);
    let (status, stdout, _) = running.finish();
    assert_eq!((status.signal(), &*stdout), (Some(libc::SIGTERM), "clean\n"));
}

#[test]
fn statistics_and_limits_include_children() {
    let (_, stderr) = neap(["--stats", "-e", PRELUDE, "-e", "isolate.spawn 'for _ = 1, 1e6 do end'"]).exits(0);
    let reductions: u32 = stderr.lines().next().unwrap().strip_prefix("reductions ").unwrap().parse().unwrap();
    assert!((1_000_000..1_010_000).contains(&reductions), "{reductions}");
    let code = "isolate.spawn('local t = {} for i = 1, 1e12 do t[i % 1e6] = {} end'):join()";
    for (limit, word) in [("--timeout=0.05", "timeout"), ("--max-memory=1M", "memory"), ("--sandbox", "not found")] {
        let (_, stderr) = neap([limit, "-e", PRELUDE, "-e", code]).exits(1);
        assert!(stderr.contains(word) && stderr.contains("stack traceback:"), "{stderr}");
    }
}

#[test]
fn one_worker_serves_every_isolate() {
    let code = "for _ = 1, 3 do isolate.spawn('while true do end', { daemon = true }) end
        print(isolate.workers(), isolate.spawn('require(\"neap.task\").sleep(0.01) return 2'):join())";
    neap(["--workers=1", "-e", PRELUDE, "-e", code]).prints("1\t2\n");
    neap(["--workers=0", "-e", ""]).exits(1);
}

#[test]
fn the_example_server_shares_its_listener() {
    let mut running = neap(["--workers=2", &format!("{EXAMPLES}/every_core.lua"), "0"]).start();
    let port: u16 = running.line().rsplit(' ').next().unwrap().parse().unwrap();
    let ask = || {
        let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
        stream.write_all(b"GET /primes/100 HTTP/1.1\r\n\r\n").unwrap();
        BufReader::new(stream).lines().nth(3).unwrap().unwrap()
    };
    for answer in ["25, from isolate 1", "25, from isolate 2"] {
        assert!((0..10_000).any(|_| ask() == answer));
    }
    running.signal(libc::SIGTERM);
    let (status, stdout, stderr) = running.finish();
    assert_eq!((status.code(), stdout.lines().count(), &*stderr), (Some(0), 2, ""));
}
