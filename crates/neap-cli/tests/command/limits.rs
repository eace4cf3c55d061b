//! Each limit of the manual holds where it says, and refuses with its message under a cap on memory and time.

use crate::{NEAP, Neap, neap};

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/command/limits.lua");

/// The system kills it at these bytes of address space, or seconds of processor time.
fn capped(bytes: u64, seconds: u32) -> Neap {
    // The sanitizer reserves terabytes.
    let bytes = if cfg!(address_sanitizer) { "unlimited".into() } else { bytes.to_string() };
    Neap::through("/usr/bin/prlimit", [&format!("--as={bytes}"), &format!("--cpu={seconds}"), NEAP, "--workers=2"])
}

fn try_all(kind: &str, bytes: u64, seconds: u32) {
    let (names, _) = neap([CASES, kind]).exits(0);
    assert!(!names.is_empty());
    for name in names.lines() {
        println!("{name}");
        capped(bytes, seconds).argument(CASES.as_ref()).argument(name.as_ref()).prints("refused\n");
    }
}

#[test]
fn the_quick_limits_refuse() {
    try_all("quick", 2 << 30, 20);
}

#[test]
#[ignore = "it takes about 9 GiB and a minute"]
fn the_slow_limits_refuse() {
    try_all("slow", 20 << 30, 300);
}

#[test]
fn a_sandbox_with_limits_ends_each_runaway_within_them() {
    let runaways = [
        ("while true do pcall(function() while true do end end) end", "reductions"),
        ("local s = 'x' while true do s = s .. s end", "memory"),
        ("local all = {} for i = 1, math.huge do all[i] = {} end", "memory"),
        ("local all = {} while true do pcall(function() while true do all = { all } end end) end", "memory"),
        ("local function deep() return 1 + deep() end deep()", "memory"),
        ("local task = require 'neap.task' while true do task.spawn(task.sleep, 9) end", "memory"),
        ("local queue = require('neap.task').channel(math.huge) while true do queue:send(1) end", "memory"),
        ("string.rep('x', 1 << 30)", "memory"),
        ("assert(load(function() return ('x = 1 '):rep(100) end))", "memory"),
        ("('a'):rep(100):find(('a*'):rep(20) .. '%f[b]')", "reductions"),
        ("table.move({}, 1, math.maxinteger - 1, 2)", "reductions"),
        ("setmetatable({}, { __gc = function() while true do end end })", "reductions"),
        ("local _ <close> = setmetatable({}, { __close = function() while true do end end }) error()", "reductions"),
        ("require('neap.task').sleep(1e9)", "timeout"),
    ];
    for (script, cause) in runaways {
        let timeout = if cause == "timeout" { "--timeout=0.01" } else { "--timeout=600" };
        let flags = ["--sandbox", "--max-memory=4M", "--max-reductions=10000000", timeout];
        let command = flags.iter().fold(capped(2 << 30, 20), |command, flag| command.argument(flag.as_ref()));
        let (_, message) = command.stdin(&format!(";{script}")).exits(1);
        assert!(message.contains(cause), "{script}: {message}");
    }
}

#[test]
fn deep_stacks_take_little_more_address_space_than_the_memory_limit() {
    let script = "local function deep(n) return n > 0 and 1 + deep(n - 1) or coroutine.yield() end
        local all = {} for n = 1, math.huge do all[n] = coroutine.wrap(deep) all[n](6000) end";
    let (_, message) = capped(2 << 30, 20).argument("--max-memory=64M".as_ref()).stdin(script).exits(1);
    assert!(message.contains("not enough memory"), "{message}");
}

#[test]
#[cfg_attr(address_sanitizer, ignore = "the sanitizer keeps what is freed")]
fn what_a_script_keeps_beside_the_heap_is_counted_or_given_back() {
    let hoards = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/command/hoards.lua");
    let (names, _) = neap([hoards]).exits(0);
    assert!(!names.is_empty());
    for name in names.lines() {
        let limit = if name == "ended_deep_stacks" { "--max-memory=100M" } else { "--max-memory=16M" };
        let resident: u32 = neap([limit, hoards, name]).exits(0).0.trim().parse().unwrap();
        assert!(resident < 120, "{name}: {resident} MB");
    }
}
