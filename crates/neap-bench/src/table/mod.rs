//! Compares every kind of coroutine, in one Markdown table.
//!
//! Each row is measured in a process of its own. It makes the coroutines and suspends each at its top, takes the shallow
//! figures, sends them deep, and takes the deep ones. `task.lua` does the same for Lua tasks.

mod coroutines;

use crate::probe::{anonymous, available, ns_per, page_tables};
use coroutines::Coroutine;
use neap_fiber::stack::{Fixed, Growable, Segmented, Shared, SharedStack};
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

/// The argument with which the program calls itself for one row.
pub const ROW_COMMAND: &str = "fiber-table-row";

/// How many go deep by default, while the rest stay suspended. For a million, page faults alone take a minute.
pub const MOST_DEEP: u64 = 100_000;

#[derive(Clone, Copy)]
pub struct Population {
    pub count: u64,
    pub deep: u64,
}

const LUA: &str = "Lua task";
const THREAD: &str = "OS thread";
/// Each kind, and about how many bytes one takes when shallow, so that a row that would not fit can be left out.
const KINDS: [(&str, u64); 7] = [
    ("Rust future", 100),
    ("Fixed", 5000),
    ("Growable", 9000),
    ("Segmented", 5000),
    ("Shared", 200),
    (LUA, 200),
    (THREAD, 20_000),
];
/// About how many more it takes when deep.
const DEEP_BYTES: u64 = 8000;
/// The count, how to write it, and how many runs the best is taken from.
const SIZES: [(u64, &str, usize); 2] = [(1000, "1,000", 3), (1_000_000, "1,000,000", 1)];
/// Trying for more would take process numbers from everything else on the machine.
const MOST_THREADS: u64 = 10_000;
/// Switches are timed over whole rounds, for at least this long.
const SWITCH_TIME: Duration = Duration::from_millis(30);

/// Nanoseconds to create, nanoseconds to switch and bytes, when shallow and then when deep.
type Figures = [f64; 6];

pub fn print(neap: Option<&str>, most_deep: u64) -> ExitCode {
    let this = std::env::current_exe().expect("the program's own path");
    let neap = neap.map_or_else(|| this.with_file_name("neap"), PathBuf::from);
    println!("| Kind | Alive | Create, ns | Switch, ns | Bytes | Deep: create, ns | Deep: switch, ns | Deep: bytes |");
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    let mut status = ExitCode::SUCCESS;
    for (count, label, runs) in SIZES {
        let deep = count.min(most_deep);
        for (kind, bytes) in KINDS {
            let mut command = Command::new(if kind == LUA { &neap } else { &this });
            if kind == LUA {
                command
                    .args(["-e", &format!("local count, deep_count = {count}, {deep}\n{}", include_str!("task.lua"))]);
            } else {
                command.args([ROW_COMMAND, kind, &count.to_string(), &deep.to_string()]);
            }
            let note = |text: &str| format!("{text}{}", " |".repeat(5));
            let cells = if kind == THREAD && count > MOST_THREADS {
                note("not tried")
            } else if kind == LUA && !neap.exists() {
                note("neap is not built")
            } else if (bytes * count + DEEP_BYTES * deep) as f64 > available() {
                note("too little memory")
            } else if let Some(figures) = best_of(runs, &mut command) {
                figures.map(rounded).join(" | ")
            } else {
                status = ExitCode::FAILURE;
                note("failed")
            };
            println!("| {kind} | {label} | {cells} |");
        }
    }
    status
}

fn best_of(runs: usize, command: &mut Command) -> Option<Figures> {
    (0..runs).try_fold([f64::INFINITY; 6], |best, _| {
        let output = command.stderr(std::process::Stdio::inherit()).output().ok()?;
        let figures = str::from_utf8(&output.stdout).ok()?.split_whitespace().map(|figure| figure.parse().ok());
        let figures: Figures = figures.collect::<Option<Vec<f64>>>()?.try_into().ok()?;
        Some(std::array::from_fn(|column| best[column].min(figures[column])))
    })
}

/// At most three significant digits, with commas.
fn rounded(figure: f64) -> String {
    if figure < 10.0 {
        return format!("{figure:.1}");
    }
    let step = 10u64.pow((figure as u64).ilog10().saturating_sub(2));
    let mut text = ((figure / step as f64).round() as u64 * step).to_string();
    for position in (1..text.len().saturating_sub(2)).rev().step_by(3) {
        text.insert(position, ',');
    }
    text
}

pub fn measure_row(kind: &str, population: Population) -> ExitCode {
    let shared = SharedStack::new().unwrap();
    let figures = match kind {
        "Rust future" => measure(population, coroutines::future),
        "Fixed" => measure(population, || coroutines::fiber(Fixed::new().unwrap())),
        "Growable" => measure(population, || coroutines::fiber(Growable::new().unwrap())),
        "Segmented" => measure(population, || coroutines::fiber(Segmented::new().unwrap())),
        // SAFETY: that fiber lends none of its locals.
        "Shared" => measure(population, || coroutines::fiber(unsafe { Shared::new(&shared) })),
        THREAD => measure(population, coroutines::thread),
        _ => return ExitCode::from(2),
    };
    println!("{}", figures.map(|figure| figure.to_string()).join(" "));
    ExitCode::SUCCESS
}

fn measure<C: Coroutine>(Population { count, deep }: Population, create: impl Fn() -> C) -> Figures {
    let memory = || anonymous() + page_tables();
    let round = |all: &mut [C]| all.iter_mut().for_each(C::resume);
    let switch_time = |all: &mut [C]| {
        let (start, mut rounds) = (Instant::now(), 0);
        while rounds == 0 || start.elapsed() < SWITCH_TIME {
            round(all);
            rounds += 1;
        }
        ns_per(start, rounds * all.len() as u64)
    };

    let (before, start) = (memory(), Instant::now());
    let started = |_| {
        let mut coroutine = create();
        coroutine.resume();
        coroutine
    };
    let mut all: Vec<C> = (0..count).map(started).collect();
    let creation = ns_per(start, count);
    let (shallow_switch, middle) = (switch_time(&mut all), memory());
    let shallow_bytes = (middle - before) / count as f64;

    coroutines::send_deep();
    let (divers, start) = (&mut all[..deep as usize], Instant::now());
    round(divers);
    let descent = ns_per(start, deep);
    assert_eq!(coroutines::arrived(), deep);
    let (deep_switch, more_bytes) = (switch_time(divers), (memory() - middle) / deep as f64);

    std::mem::forget(all); // the kernel frees them faster
    [creation, shallow_switch, shallow_bytes, creation + descent, deep_switch, shallow_bytes + more_bytes]
}
