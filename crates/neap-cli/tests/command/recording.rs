//! `--trace` and `--profile`.

use crate::neap;
use serde_json::Value;
use std::collections::HashMap;

const WORK: &str = "
local task = require 'neap.task'
local function light() local n = 0 for i = 1, 100 do n = n + i end return n end
local function heavy() local n = 0 for i = 1, 300 do n = n + i end return n end
local channel = task.channel()
local consumer = task.spawn(function() while channel:recv() do local _ = { light(), ('x'):rep(900) } end end)
consumer:name('consumer')
task.spawn(function() for i = 1, 20 do io.write('.') task.sleep(0.0001) end end)
for i = 1, 1000 do heavy() channel:send(i) io.write(i % 10) end
channel:close()";

const AWKWARD_NAME: &str = r#"
local task = require 'neap.task'
task.current():name('# <b>&";\n\0\xff\u{ffff} 12')
load('for i = 1, 1e4 do end', '=<script>;\n]]>')()"#;

struct Run {
    file: String,
    stdout: String,
    statistics: HashMap<String, u64>,
}

fn record(flag: &str, name: &str, mode: &str, code: &str) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    let arguments = [flag, path.to_str().unwrap(), mode, "--stats", "--clock=virtual", "--slice=777", "-e", code];
    let (stdout, stderr) = neap(arguments).exits(0);
    let pairs = stderr.lines().filter_map(|line| line.split_once(' '));
    let statistics = pairs.map(|(name, value)| (name.into(), value.parse().unwrap())).collect();
    Run { file: std::fs::read_to_string(path).unwrap(), stdout, statistics }
}

fn profile(mode: &str, code: &str) -> Run {
    record("--profile", "stacks", mode, code)
}

fn trace(code: &str) -> (Vec<Value>, Run) {
    let run = record("--trace", "trace.json", "-W", code);
    (serde_json::from_str(&run.file).unwrap(), run)
}

fn reductions_under(folded: &str, name: &str) -> u64 {
    let lines = folded.lines().filter(|line| line.contains(name));
    lines.map(|line| line.rsplit_once(' ').unwrap().1.parse::<u64>().unwrap()).sum()
}

fn track_named(events: &[Value], title: &str) -> Value {
    events.iter().find(|event| event["args"]["name"] == title).expect(title)["tid"].clone()
}

#[test]
fn a_profile_shares_out_every_reduction() {
    let run = profile("-W", WORK);
    assert_eq!(reductions_under(&run.file, ""), run.statistics["reductions"]);
    let heavy = reductions_under(&run.file, "main chunk ((command line));heavy ((command line):4)");
    let light = reductions_under(&run.file, "task \"consumer\";function ((command line):6);light ((command line):3)");
    assert!((270_000..330_000).contains(&heavy) && (80_000..120_000).contains(&light), "{}", run.file);
}

#[test]
fn a_profile_is_the_same_on_every_tier() {
    let expected = profile("--jit=off", WORK).file;
    let compiled = ["--jit=on", "--jit=eager", "--jit=hasty"].into_iter().filter(|_| cfg!(feature = "jit"));
    for mode in compiled.chain(["--stress=collect", "--stress=stack"]) {
        assert_eq!(profile(mode, WORK).file, expected, "{mode}");
    }
}

#[test]
fn recording_leaves_the_schedule_alone() {
    for mode in ["-W", "--seed=5"] {
        let (stdout, stderr) = neap([mode, "--stats", "--clock=virtual", "--slice=777", "-e", WORK]).exits(0);
        for run in [profile(mode, WORK), record("--trace", "trace.json", mode, WORK)] {
            let counts =
                format!("reductions {}\nswitches {}\n", run.statistics["reductions"], run.statistics["switches"]);
            assert!(run.stdout == stdout && stderr.starts_with(&counts), "{mode}: {counts}{stderr}");
        }
    }
}

#[test]
fn a_profile_sees_into_coroutines_and_long_built_ins() {
    let run = profile("-W", "coroutine.wrap(function() local _ = ('x'):rep(1e7) end)()");
    assert!(reductions_under(&run.file, ";function ((command line):1);string.rep ") > 70_000, "{}", run.file);
}

#[test]
fn a_deep_stack_keeps_its_innermost_frames() {
    let run = profile("-W", "local function f(n) return n > 0 and (f(n - 1)) end f(50000)");
    assert!(reductions_under(&run.file, "(deeper);f (") > 48_000 && run.file.len() < 20_000, "{}", run.file);
}

#[test]
fn a_trace_shows_turns_and_who_woke_whom() {
    let (events, run) = trace(WORK);
    let (mut open, mut starts, mut arrows) = (HashMap::new(), HashMap::new(), Vec::new());
    for event in &events {
        let slices: &mut Vec<_> = open.entry(&event["tid"]).or_default();
        match event["ph"].as_str().unwrap() {
            "B" => slices.push(event),
            "E" => assert!(slices.pop().unwrap()["ts"].as_f64() <= event["ts"].as_f64()),
            "s" if !slices.is_empty() => assert!(starts.insert(&event["id"], event["tid"].clone()).is_none()),
            "f" if !slices.is_empty() => arrows.push((starts.remove(&event["id"]).unwrap(), event["tid"].clone())),
            phase => assert_eq!(phase, "M"),
        }
    }
    assert!(starts.is_empty() && open.values().all(Vec::is_empty));
    let [main, consumer, sleeper, outside, collector] =
        ["the main task", "task 2 \"consumer\"", "task 3", "timers and I/O", "collector"]
            .map(|title| track_named(&events, title));
    let count = |from: &Value, to: &Value| arrows.iter().filter(|arrow| (&arrow.0, &arrow.1) == (from, to)).count();
    assert!(count(&main, &consumer) > 400 && count(&consumer, &main) > 400);
    assert_eq!((count(&main, &sleeper), count(&outside, &sleeper)), (1, 20));
    assert!(events.iter().any(|event| event["tid"] == collector && event["name"] == "step"));
    let reductions: u64 = events.iter().filter_map(|event| event["args"]["reductions"].as_u64()).sum();
    assert_eq!(reductions, run.statistics["reductions"]);
}

#[test]
fn names_stay_text() {
    let folded = profile("-W", AWKWARD_NAME).file;
    assert!(folded.contains(r##"task "# <b>&"\x3b\n\0\xff\u{ffff} 12";"##), "{folded}");
    assert!(folded.contains(r"main chunk (<script>\x3b\n]]>) "), "{folded}");
    let picture = record("--profile", "flames.svg", "-W", AWKWARD_NAME).file;
    assert!(picture.contains("&lt;b&gt;&amp;") && picture.contains("(&lt;script&gt;") && !picture.contains("<b>"));
    assert!(
        trace(AWKWARD_NAME).0.iter().any(|event| event["args"]["name"].as_str().is_some_and(|n| n.contains("<b>")))
    );
}

#[test]
fn the_files_are_whole_after_os_exit() {
    let code = "for i = 1, 1e4 do end os.exit(0)";
    track_named(&trace(code).0, "the main task");
    let run = profile("-W", code);
    assert_eq!(reductions_under(&run.file, ""), run.statistics["reductions"]);
}

#[test]
fn a_file_that_cannot_be_written_is_an_error() {
    for flag in ["--trace", "--profile"] {
        let (stdout, stderr) = neap([flag, "none/file", "-e", "print(1)"]).exits(1);
        assert!(stdout.is_empty() && stderr.starts_with("neap: cannot write none/file: "), "{stderr}");
        #[cfg(target_os = "linux")]
        assert!(neap([flag, "/dev/full", "-e", ""]).exits(1).1.starts_with("neap: cannot write /dev/full: "));
    }
}
