//! The `math` library, with the functions that stock builds keep from Lua 5.3.

mod extremes;
mod float;
mod integer;
mod random;

use neap_vm::api::{Call, Intrinsic, Native, Table};
use neap_vm::native;
use std::f64::consts::PI;

/// A function from one float to another.
macro_rules! unary {
    ($name:literal, $function:expr) => {
        unary!($function, native!($name, |call| float::apply(call, $function)))
    };
    ($function:expr, $native:expr) => {{
        extern "C" fn of_float(argument: f64) -> f64 {
            let function: fn(f64) -> f64 = $function;
            function(argument)
        }
        $native.known_as(Intrinsic::OfFloat(of_float))
    }};
}

pub static FUNCTIONS: [Native; 31] = [
    native!("math.abs", integer::abs).known_as(Intrinsic::Abs),
    native!("math.ceil", integer::ceil).known_as(Intrinsic::Ceil),
    native!("math.floor", integer::floor).known_as(Intrinsic::Floor),
    native!("math.max", extremes::extreme::<true>).known_as(Intrinsic::Max),
    native!("math.min", extremes::extreme::<false>).known_as(Intrinsic::Min),
    unary!("math.sqrt", f64::sqrt).known_as(Intrinsic::Sqrt),
    native!("math.random", random::random),
    native!("math.randomseed", random::randomseed),
    native!("math.fmod", integer::fmod),
    native!("math.modf", integer::modf),
    native!("math.tointeger", integer::tointeger),
    native!("math.type", integer::number_type).known_as(Intrinsic::NumberType),
    native!("math.ult", integer::ult),
    unary!("math.sin", f64::sin),
    unary!("math.cos", f64::cos),
    unary!("math.tan", f64::tan),
    unary!("math.asin", f64::asin),
    unary!("math.acos", f64::acos),
    native!("math.atan", float::atan),
    unary!("math.exp", f64::exp),
    unary!(f64::ln, native!("math.log", float::log)),
    unary!("math.deg", |radians| radians * (180.0 / PI)),
    unary!("math.rad", |degrees| degrees * (PI / 180.0)),
    native!("math.atan2", float::atan),
    unary!("math.cosh", f64::cosh),
    unary!("math.sinh", f64::sinh),
    unary!("math.tanh", f64::tanh),
    unary!("math.log10", f64::log10),
    native!("math.pow", float::pow),
    native!("math.frexp", float::frexp),
    native!("math.ldexp", float::ldexp),
];

pub fn open<'h>(call: &mut Call<'h>) -> Table<'h> {
    random::seed(call);
    let module = call.table_of(&FUNCTIONS, 4);
    add_constants(call, module);
    module
}

pub fn add_constants<'h>(call: &mut Call<'h>, module: Table<'h>) {
    module.set_field(call, "pi", PI);
    module.set_field(call, "huge", f64::INFINITY);
    module.set_field(call, "maxinteger", i64::MAX);
    module.set_field(call, "mininteger", i64::MIN);
}
