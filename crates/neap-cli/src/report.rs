//! What the command itself writes to stderr.

use neap::Statistics;
use std::io::Write;

/// With stderr gone, there is nowhere to say so.
pub fn write(parts: &[&[u8]]) {
    let _ = std::io::stderr().write_all(&parts.concat());
}

pub fn write_statistics(statistics: &Statistics) {
    let counters = [
        ("reductions", statistics.reductions),
        ("switches", statistics.switches),
        ("library-cycles", statistics.library_cycles),
        ("compiled-functions", statistics.compiled_functions),
        ("compiled-exits", statistics.compiled_exits),
        ("gc-cycles", statistics.gc_cycles),
        ("gc-longest-step-us", statistics.gc_longest_step.as_micros() as u64),
        ("peak-bytes", statistics.peak_bytes as u64),
    ];
    let counters = counters.into_iter().chain((statistics.isolates > 0).then_some(("isolates", statistics.isolates)));
    write(&[counters.map(|(name, value)| format!("{name} {value}\n")).collect::<String>().as_bytes()]);
}

pub fn write_jit_report(report: &neap::JitReport) {
    write(&[report.to_string().as_bytes()]);
}
