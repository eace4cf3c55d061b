//! The `os` library.

mod date;
mod exit;
pub mod system;
mod time;

use crate::io::backend;
use crate::io::outcome::{SYSTEM_CALL, report, report_status};
use neap_vm::api::{BYTES_PER_REDUCTION, Call, Flow, Native, Result, Str, Table};
use neap_vm::native;

static FUNCTIONS: [Native; 11] = [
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
    let module = call.table(FUNCTIONS.len(), 0);
    module.register(call, &FUNCTIONS);
    module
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
    let Some(command) = call.optional(0, Call::check_string)? else {
        return call.ret(std::path::Path::new(backend::SHELL).exists());
    };
    crate::io::flush_all(call);
    report_status(call, backend::execute(command.bytes()))
}

fn getenv(call: &mut Call<'_>) -> Result<Flow> {
    let name = call.check_string(0)?;
    let value = system::with_variable(name.as_c_str(), |value| call.string(value));
    call.charge(4 + name.bytes().len() / BYTES_PER_REDUCTION);
    call.ret(value)
}

fn remove(call: &mut Call<'_>) -> Result<Flow> {
    let path = call.check_string(0)?.bytes();
    report(call, backend::remove(path).map(|()| true), Some(path))
}

fn rename(call: &mut Call<'_>) -> Result<Flow> {
    let (from, to) = (call.check_string(0)?.bytes(), call.check_string(1)?.bytes());
    report(call, backend::rename(from, to).map(|()| true), None)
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
    let (path, _) = backend::create_temporary().map_err(|_| call.error("unable to generate a unique filename"))?;
    call.charge(SYSTEM_CALL);
    let path = call.string(path);
    call.ret(path)
}
