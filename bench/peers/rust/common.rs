//! Arguments, probes and reporting shared by the Rust peers. Usage: PEER WORKLOAD N THREADS
#![allow(dead_code)]

use std::time::{Duration, Instant};

/// A value and its unit.
pub type Measure = (f64, &'static str);

pub const RING: u64 = 10_000;
pub const MS: Duration = Duration::from_millis(1);
pub const ADD_FUNCTION: &str = "return function(a, b) return a + b end";
pub const ADD_LOOP: &str = "local add, sum, n = add, 0, ... for i = 0, n - 1 do sum = add(sum, i) end return sum";

pub fn args() -> (String, u64, String) {
    let arg = |i| std::env::args().nth(i).expect("usage: WORKLOAD N THREADS");
    (arg(1), arg(2).parse().expect("N is a number"), arg(3))
}

/// Prints the result and exits without waiting for tasks that are still alive.
pub fn report((value, unit): Measure) -> ! {
    println!("{} {value:.1} {unit}", args().0);
    std::process::exit(0)
}

pub fn unsupported() -> ! {
    eprintln!("unsupported workload: {}", args().0);
    std::process::exit(2)
}

/// The sum of `0..n`.
pub fn triangle(n: u64) -> u64 {
    n * (n - 1) / 2
}

pub fn ns_per(start: Instant, n: u64) -> Measure {
    (start.elapsed().as_nanos() as f64 / n as f64, "ns")
}

pub fn ms_since(start: Instant) -> Measure {
    (start.elapsed().as_secs_f64() * 1e3, "ms")
}

/// A size from `/proc/self/status`, in bytes.
pub fn status(field: &str) -> f64 {
    let text = std::fs::read_to_string("/proc/self/status").unwrap();
    let kb = text.split_once(field).unwrap().1.split_whitespace().next().unwrap();
    kb.parse::<f64>().unwrap() * 1024.0
}

pub fn rss() -> f64 {
    status("VmRSS:")
}

pub fn bytes_per(before: f64, n: u64) -> Measure {
    ((rss() - before) / n as f64, "bytes")
}

pub fn cpu_ns() -> f64 {
    let mut t = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `t` is a valid timespec to write to.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut t) };
    t.tv_sec as f64 * 1e9 + t.tv_nsec as f64
}

pub fn spin() {
    let mut x = 1u64;
    loop {
        x = std::hint::black_box(x.wrapping_mul(1103515).wrapping_add(12345));
    }
}

/// Reports starvation unless the process has ended within four seconds.
pub fn watchdog() {
    std::thread::spawn(|| {
        std::thread::sleep(4000 * MS);
        println!("fairness starves us");
        std::process::exit(0)
    });
}

pub fn p99(mut late: Vec<Duration>) -> Measure {
    late.sort();
    (late[late.len() * 99 / 100].as_secs_f64() * 1e6, "us")
}

/// `sandbox` and `sandbox-mem`: keeps `n` states made by `create` alive.
pub fn sandbox<T>(name: &str, n: u64, create: impl Fn() -> T) -> Measure {
    let (before, start) = (rss(), Instant::now());
    std::mem::forget((0..n).map(|_| create()).collect::<Vec<T>>());
    let (time, memory) = ((ns_per(start, n).0 / 1e3, "us"), bytes_per(before, n));
    println!("{:.1} us and {:.0} bytes per state", time.0, memory.0);
    if name == "sandbox" { time } else { memory }
}

/// The state of one HTTP connection.
#[derive(Default)]
pub struct Http {
    matched: usize,
    out: Vec<u8>,
}

impl Http {
    /// Returns one response for each request that ends in `input`.
    pub fn respond(&mut self, input: &[u8]) -> &[u8] {
        self.out.clear();
        for &byte in input {
            self.matched = if byte == b"\r\n\r\n"[self.matched] { self.matched + 1 } else { 0 };
            if self.matched == 4 {
                self.matched = 0;
                self.out.extend(b"HTTP/1.1 200 OK\r\nContent-Length: 13\r\n\r\nHello, World!");
            }
        }
        &self.out
    }
}
