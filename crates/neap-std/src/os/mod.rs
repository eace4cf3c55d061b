//! The `os` library.

use neap_vm::api::{Call, Flow, Native, Result, Table};
use neap_vm::native;

static FUNCTIONS: [Native; 3] = [native!("os.clock", clock), native!("os.time", time), native!("os.exit", exit)];

pub fn open<'h>(call: &mut Call<'h>) -> Table<'h> {
    let module = call.table(FUNCTIONS.len(), 0);
    module.register(call, &FUNCTIONS);
    module
}

fn clock(call: &mut Call<'_>) -> Result<Flow> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it only writes to `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &raw mut time) };
    call.ret(time.tv_sec as f64 + (time.tv_nsec / 1000) as f64 / 1e6)
}

fn time(call: &mut Call<'_>) -> Result<Flow> {
    call.ret(std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i64)
}

fn exit(call: &mut Call<'_>) -> Result<Flow> {
    let status = call.get(0).as_integer().unwrap_or((!call.get(0).is_nil() && !call.get(0).is_truthy()).into());
    let _ = std::io::Write::flush(&mut std::io::stdout());
    std::process::exit(status as i32)
}
