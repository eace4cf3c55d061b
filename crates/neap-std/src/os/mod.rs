//! The `os` library.

mod date;
mod exit;
mod system;
mod time;

use crate::host::on_disk;
use crate::io::outcome::{SYSTEM_CALL, report, report_status};
use crate::io::{backend, process};
use neap_vm::api::{BYTES_PER_REDUCTION, Call, Flow, Native, Result, Str, Table};
use neap_vm::native;

pub static FUNCTIONS: [Native; 11] = [
    native!("os.clock", clock),
    native!("os.date", date::date),
    native!("os.difftime", difftime),
    native!("os.execute", execute),
    native!("os.exit", exit::exit),
    native!("os.getenv", getenv),
    native!("os.remove", remove),
    native!("os.rename", rename),
    native!("os.setlocale", setlocale),
    native!("os.time", time::time),
    native!("os.tmpname", tmpname),
];

pub fn open<'h>(call: &mut Call<'h>) -> Table<'h> {
    call.table_of(&FUNCTIONS, 0)
}

fn clock(call: &mut Call<'_>) -> Result<Flow> {
    call.charge(SYSTEM_CALL);
    call.ret(system::processor_time())
}

fn difftime(call: &mut Call<'_>) -> Result<Flow> {
    let (later, earlier) = (call.check_integer(0)?, call.check_integer(1)?);
    let distance = later.abs_diff(earlier) as f64;
    call.ret(if later < earlier { -distance } else { distance })
}

fn execute(call: &mut Call<'_>) -> Result<Flow> {
    if call.optional(0, Call::check_string)?.is_none() {
        return call.ret(std::path::Path::new(backend::SHELL).exists());
    }
    crate::io::flush_all_then(call, |call| match backend::execute(call.check_string(0)?.bytes()) {
        Ok(child) => process::wait_then(call, child, report_status),
        Err(error) => report_status(call, Err(error)),
    })
}

fn getenv(call: &mut Call<'_>) -> Result<Flow> {
    let name = call.check_string(0)?;
    let value = system::with_variable(name.as_c_str(call), |value| call.string(value));
    call.charge(4 + name.bytes().len() / BYTES_PER_REDUCTION);
    call.ret(value)
}

fn remove(call: &mut Call<'_>) -> Result<Flow> {
    let path = call.check_string(0)?.bytes().to_vec();
    let remove = || (backend::remove(&path), path);
    on_disk(call, remove, |call, (removed, path)| report(call, removed.map(|()| true), Some(&path)))
}

fn rename(call: &mut Call<'_>) -> Result<Flow> {
    let (from, to) = (call.check_string(0)?.bytes().to_vec(), call.check_string(1)?.bytes().to_vec());
    on_disk(call, move || backend::rename(&from, &to), |call, renamed| report(call, renamed.map(|()| true), None))
}

/// There is only the C locale, so that a program means the same everywhere.
fn setlocale(call: &mut Call<'_>) -> Result<Flow> {
    let locale = call.optional(0, Call::check_string)?.map(Str::bytes);
    let categories = ["all", "collate", "ctype", "monetary", "numeric", "time"].map(|name| (name, ()));
    call.check_option(1, Some("all"), &categories)?;
    let name = matches!(locale, None | Some(b"" | b"C" | b"POSIX")).then(|| call.string("C"));
    call.ret(name)
}

fn tmpname(call: &mut Call<'_>) -> Result<Flow> {
    on_disk(call, backend::create_temporary, |call, created| {
        let (path, _) = created.map_err(|_| call.error("unable to generate a unique filename"))?;
        call.charge(SYSTEM_CALL);
        let path = call.string(path);
        call.ret(path)
    })
}
