//! The `string` library.

mod arithmetic;
pub(crate) mod bytes;
mod find;
mod format;

mod pack;
mod pattern;
mod plain;

mod substitute;
mod transform;

use neap_vm::api::{Call, Flow, Intrinsic, Native, Result, Table};
use neap_vm::native;

pub static FUNCTIONS: [Native; 17] = [
    native!("string.byte", bytes::byte).known_as(Intrinsic::StringByte),
    native!("string.char", bytes::char).known_as(Intrinsic::StringChar),
    native!("string.dump", dump),
    native!("string.find", find::find),
    native!("string.format", format::format),
    native!("string.gmatch", find::gmatch),
    native!("string.gsub", substitute::gsub),
    native!("string.len", len).known_as(Intrinsic::StringLen),
    native!("string.lower", transform::lower),
    native!("string.match", find::match_once),
    native!("string.pack", pack::pack),
    native!("string.packsize", pack::packsize),
    native!("string.rep", transform::rep),
    native!("string.reverse", transform::reverse),
    native!("string.sub", transform::sub).known_as(Intrinsic::StringSub),
    native!("string.unpack", pack::unpack),
    native!("string.upper", transform::upper),
];

pub fn open<'h>(call: &mut Call<'h>) -> Table<'h> {
    let module = call.table_of(&FUNCTIONS, 0);
    let metatable = call.table(arithmetic::METAMETHODS.len() + 1, 0);
    metatable.set_field(call, "__index", module);
    metatable.register(call, &arithmetic::METAMETHODS);
    let any_string = call.string("");
    call.set_metatable(any_string, Some(metatable));
    module
}

fn len(call: &mut Call<'_>) -> Result<Flow> {
    let len = call.check_string(0)?.bytes().len();
    call.ret(len as i64)
}

fn dump(call: &mut Call<'_>) -> Result<Flow> {
    let function = call.check_function(0)?;
    let code = function.code().ok_or_else(|| call.error("unable to dump given function"))?;
    let bytes = neap_compiler::dump(code, call.get(1).is_truthy());
    call.charge(bytes.len() / 4);
    let dumped = call.join(bytes.len(), [&bytes[..]])?;
    call.ret(dumped)
}
