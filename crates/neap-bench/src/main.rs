//! neap's side of the Rust workloads in `bench/README.md`, and the table in `docs/fibers.md`.

mod embedding;
mod fiber;
mod lateness;
#[path = "../../../bench/peers/rust/objects.rs"]
mod objects;
mod probe;
mod table;

use neap as api;
use probe::Measure;
use std::process::ExitCode;
use table::Population;

type Workload = fn(u64) -> Measure;

const WORKLOADS: &[(&str, Workload)] = &[
    ("sandbox", embedding::sandbox),
    ("sandbox-mem", embedding::sandbox_memory),
    ("sandbox-typical", embedding::typical_sandbox),
    ("sandbox-full", embedding::full_sandbox),
    ("sandbox-churn", embedding::churn),
    ("hostcall", embedding::host_call),
    ("hostcall-lua", embedding::lua_call),
    ("hostcall-async", embedding::async_host_call),
    ("hostcall-async-interleaved", embedding::interleaved_host_call),
    ("tokio-timer", lateness::beside_a_script),
    ("tokio-timer-alone", lateness::alone),
    ("fiber-switch", fiber::switch),
    ("fiber", fiber::create),
    ("fiber-mem", fiber::shared_memory),
    ("fiber-mem-own", fiber::own_memory),
];

fn measure(name: &str, size: u64) -> Option<Measure> {
    let own = WORKLOADS.iter().find(|(known, _)| *known == name).map(|(_, workload)| workload(size));
    own.or_else(|| objects::measure(name, size))
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match arguments[..] {
        ["fiber-table", "--all-deep", ref neap @ ..] => table::print(neap.first().copied(), u64::MAX),
        ["fiber-table", ref neap @ ..] => table::print(neap.first().copied(), table::MOST_DEEP),
        [table::ROW_COMMAND, kind, count, deep] if let (Ok(count), Ok(deep)) = (count.parse(), deep.parse()) => {
            table::measure_row(kind, Population { count, deep })
        }
        [name, size, ..]
            if let Ok(size @ 1..) = size.parse()
                && let Some((value, unit)) = measure(name, size) =>
        {
            println!("{name} {value:.2} {unit}");
            ExitCode::SUCCESS
        }
        _ => {
            let names: Vec<_> = WORKLOADS.iter().map(|own| own.0).chain(objects::WORKLOADS.map(|own| own.0)).collect();
            eprintln!("usage: neap-bench WORKLOAD N\n       neap-bench fiber-table [--all-deep] [PATH_OF_NEAP]");
            eprintln!("workloads: {}", names.join(", "));
            ExitCode::from(2)
        }
    }
}
