//! Buffered output is never lost, and stays in order with what other files and processes do.

use super::{NEAP, Neap, neap};

/// Runs a shell command, in which `$0` is neap and `script.lua` holds the script.
fn shell(command: &str, script: &str) -> Neap {
    Neap::through("/bin/sh", ["-c", command, NEAP]).variable("PATH", "/usr/bin:/bin").file("script.lua", script)
}

#[test]
fn every_ending_flushes_every_file() {
    for ending in ["", "os.exit(3)", "os.exit(0, true)", "error('x')", "while true do end"] {
        let script = format!("kept = io.open('out', 'w'):write('file') io.write('stdout ') {ending}");
        shell("$0 --max-reductions 100000 script.lua 2>/dev/null; cat out", &script).prints("stdout file");
    }
}

#[test]
fn stdout_keeps_its_order_with_stderr() {
    let script = "print(1) io.stderr:write(2, '\\n') print(3) warn('4') print(5) os.execute('echo 6')";
    shell("$0 -W script.lua 2>&1", script).prints("1\n2\n3\nLua warning: 4\n5\n6\n");
}

#[test]
fn a_prompt_is_out_before_its_answer_is_read() {
    // The script's input is its own output, so it finds only what has been flushed.
    let script = "io.write('prompt') io.stderr:write(io.read('a'))";
    shell(": >out; $0 script.lua <out 2>&1 >>out", script).prints("prompt");
}

#[test]
fn unread_input_is_left_for_the_next_process() {
    shell("$0 script.lua; cat", "print(io.read():upper())").stdin("one\ntwo\n").prints("ONE\ntwo\n");
}

#[test]
fn loading_stdin_goes_on_from_what_was_read() {
    neap(["-e", "print(io.read()) dofile()"]).stdin("title\nprint(1 + 1)").prints("title\n2\n");
}

#[test]
fn forgotten_files_are_collected_when_descriptors_run_out() {
    let script = "collectgarbage('stop') for _ = 1, 200 do assert(io.open('script.lua')) end print('done')";
    shell("ulimit -n 32; $0 script.lua", script).prints("done\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_reported() {
    let script = "local f = io.open('/dev/full', 'w') print(f:write('x'):flush()) print(f:write('x'):close())";
    neap(["-e", script]).prints(&"nil\tNo space left on device\t28\n".repeat(2));
}

#[test]
fn dates_follow_the_time_zone() {
    let script = "print(os.date('%H %Z', 1720000000), os.time({ year = 2024, month = 1, day = 1, hour = 0 }))";
    neap(["-e", script]).variable("TZ", "EST5EDT,M3.2.0,M11.1.0").prints("05 EDT\t1704085200\n");
}

#[test]
fn a_limit_ends_a_very_long_line() {
    let script =
        "local items, text = {}, ('x'):rep(1e6) for i = 1, 50 do items[i] = text end print(table.unpack(items))";
    let command = "$0 --max-reductions 300000 script.lua 2>/dev/null | wc -c | { read n; [ $n -gt 0 ] && echo $((n < 50000000)); }";
    shell(command, script).prints("1\n");
}
