//! The metamethods that let numerals in strings take part in arithmetic.

use neap_compiler::bytecode::Arith;
use neap_vm::api::{Access, Call, Event, Flow, Native, Number, Result, Type};
use neap_vm::native;

pub static METAMETHODS: [Native; 8] = [
    native!("__add", |call| binary(call, Arith::Add)),
    native!("__sub", |call| binary(call, Arith::Sub)),
    native!("__mul", |call| binary(call, Arith::Mul)),
    native!("__mod", |call| binary(call, Arith::Mod)),
    native!("__pow", |call| binary(call, Arith::Pow)),
    native!("__div", |call| binary(call, Arith::Div)),
    native!("__idiv", |call| binary(call, Arith::FloorDiv)),
    native!("__unm", negate),
];

fn operand(call: &mut Call<'_>, index: usize) -> Option<Number> {
    call.coerce_to_number(call.get(index))
}

fn binary(call: &mut Call<'_>, operator: Arith) -> Result<Flow> {
    let (Some(a), Some(b)) = (operand(call, 0), operand(call, 1)) else { return defer(call, operator.into()) };
    match call.arithmetic(operator, a.into(), b.into())? {
        Access::Done(result) => call.ret(result),
        Access::Call(at) => call.call_then(at, return_first),
    }
}

fn negate(call: &mut Call<'_>) -> Result<Flow> {
    match operand(call, 0) {
        Some(Number::Integer(integer)) => call.ret(integer.wrapping_neg()),
        Some(Number::Float(float)) => call.ret(-float),
        None => defer(call, Event::Negate),
    }
}

/// Gives the second operand's metamethod its turn.
fn defer(call: &mut Call<'_>, event: Event) -> Result<Flow> {
    let (a, b) = (call.get(0), call.get(1));
    let handler = call.metamethod(b, event);
    if b.type_of() == Type::String || handler.is_nil() {
        let verb = event.name().trim_start_matches('_');
        return Err(call.error(format!("attempt to {verb} a '{}' with a '{}'", a.type_name(), b.type_name())));
    }
    let at = call.prepare_call(handler);
    call.push(a);
    call.push(b);
    call.call_then(at, return_first)
}

fn return_first(call: &mut Call<'_>) -> Result<Flow> {
    let result = call.take_result();
    call.ret(result)
}
