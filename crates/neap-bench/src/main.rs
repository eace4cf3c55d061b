//! neap's side of the Rust workloads in `bench/README.md`, and the table in `docs/fibers.md`.

mod embedding;
mod fiber;
mod probe;
mod table;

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
    ("fiber-switch", fiber::switch),
    ("fiber", fiber::create),
    ("fiber-mem", fiber::shared_memory),
    ("fiber-mem-own", fiber::own_memory),
];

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
            if let Some((_, workload)) = WORKLOADS.iter().find(|(known, _)| *known == name)
                && let Ok(size @ 1..) = size.parse() =>
        {
            let (value, unit) = workload(size);
            println!("{name} {value:.2} {unit}");
            ExitCode::SUCCESS
        }
        _ => {
            let names: Vec<_> = WORKLOADS.iter().map(|(name, _)| *name).collect();
            eprintln!("usage: neap-bench WORKLOAD N\n       neap-bench fiber-table [--all-deep] [PATH_OF_NEAP]");
            eprintln!("workloads: {}", names.join(", "));
            ExitCode::from(2)
        }
    }
}
