//! Clocks and memory gauges.

use std::time::Instant;

/// A value and its unit.
pub type Measure = (f64, &'static str);

pub fn ns_per(start: Instant, count: u64) -> f64 {
    start.elapsed().as_nanos() as f64 / count as f64
}

/// The sum of `0..n`.
pub fn triangle(n: u64) -> u64 {
    n * (n - 1) / 2
}

fn bytes_in(file: &str, field: &str) -> f64 {
    let text = std::fs::read_to_string(file).expect("Linux's /proc");
    let kibibytes = text.split_once(field).and_then(|(_, rest)| rest.split_whitespace().next()?.parse::<f64>().ok());
    kibibytes.expect("a size in /proc") * 1024.0
}

pub fn resident() -> f64 {
    bytes_in("/proc/self/status", "VmRSS:")
}

/// Resident memory without the program's own code.
pub fn anonymous() -> f64 {
    bytes_in("/proc/self/status", "RssAnon:")
}

pub fn page_tables() -> f64 {
    bytes_in("/proc/self/status", "VmPTE:")
}

pub fn available() -> f64 {
    bytes_in("/proc/meminfo", "MemAvailable:")
}
