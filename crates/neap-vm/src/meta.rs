//! What Lua's operators mean, metamethods included. Nothing here calls or raises: it says what to call or raise.

use crate::Vm;
use crate::format::NumberText;
use crate::heap::{Gc, Heap};
use crate::string::Str;
use crate::table::Table;
use crate::value::{Tag, Value};
use neap_compiler::bytecode::Arith;
use neap_compiler::number::{self, Number};

/// Tables that one read or write goes through, as in stock Lua.
const MAX_CHAIN: usize = 2000;
/// Those after this many are charged for. No cache reaches as far.
pub const FREE_LINKS: usize = 64;

macro_rules! events {
    ($($event:ident $name:literal $bit:literal,)*) => {
        /// The fields of a metatable that the runtime reads. The first twelve are in the order of `Arith`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum Event { $($event,)* }

        impl Event {
            pub const ALL: &[Event] = &[$(Event::$event,)*];

            pub const fn name(self) -> &'static str {
                match self { $(Event::$event => $name,)* }
            }

            /// Set in a table that has ever had this field. The rarer events share one bit.
            #[inline(always)]
            pub const fn bit(self) -> u8 {
                match self { $(Event::$event => $bit,)* }
            }
        }
    };
}

events! {
    Add "__add" 128, Sub "__sub" 128, Mul "__mul" 128, Mod "__mod" 128, Pow "__pow" 128, Div "__div" 128,
    FloorDiv "__idiv" 128, And "__band" 128, Or "__bor" 128, Xor "__bxor" 128, Shl "__shl" 128, Shr "__shr" 128,
    Negate "__unm" 128, BitNot "__bnot" 128, Less "__lt" 128, LessEqual "__le" 128, Concat "__concat" 128,
    Call "__call" 128, Close "__close" 128, Name "__name" 128, ToString "__tostring" 128,
    Index "__index" 1, NewIndex "__newindex" 2, Gc "__gc" 4, Mode "__mode" 8, Length "__len" 16, Equal "__eq" 32,
    Pairs "__pairs" 64, Metatable "__metatable" 64,
}

impl From<Arith> for Event {
    fn from(operator: Arith) -> Event {
        Event::ALL[operator as usize]
    }
}

/// The result of an operator, or the metamethod that gives it.
pub enum Applied {
    Value(Value),
    Call(Value, Arguments),
}

/// Two or three.
pub struct Arguments(pub [Value; 3], pub usize);

impl Applied {
    fn binary(handler: Value, a: Value, b: Value) -> Applied {
        Applied::Call(handler, Arguments([a, b, Value::NIL], 2))
    }
}

/// Why an operator failed.
pub enum Fault {
    /// "attempt to {0} a ... value"
    Type(&'static str, Value),
    NotInteger(Value),
    Compare(Value, Value),
    Other(&'static str),
}

impl Heap {
    #[inline(always)]
    pub fn event_name(&self, event: Event) -> Gc<Str> {
        self.strings.commons.words[event as usize]
    }

    #[inline(always)]
    pub fn metamethod(&self, metatable: Gc<Table>, event: Event) -> Value {
        if metatable.may_have(event) { metatable.get_short(self.event_name(event)) } else { Value::NIL }
    }
}

impl Vm {
    #[inline(always)]
    pub(crate) fn metatable(&self, value: Value) -> Option<Gc<Table>> {
        if let Some(table) = value.as_table() {
            return table.metatable.get();
        }
        value.as_userdata().map_or(self.type_metatables[value.tag() as usize], |userdata| userdata.metatable.get())
    }

    pub(crate) fn set_metatable(&mut self, value: Value, metatable: Option<Gc<Table>>) {
        if let Some(table) = value.as_table() {
            return table.set_metatable(&mut self.heap, metatable);
        }
        if let Some(userdata) = value.as_userdata() {
            return userdata.set_metatable(&mut self.heap, metatable);
        }
        let same_type: &[Tag] = match value.tag() {
            Tag::False | Tag::True => &[Tag::False, Tag::True],
            Tag::Integer | Tag::Float => &[Tag::Integer, Tag::Float],
            Tag::Native | Tag::Closure | Tag::NativeClosure => &[Tag::Native, Tag::Closure, Tag::NativeClosure],
            tag => &[tag],
        };
        same_type.iter().for_each(|&tag| self.type_metatables[tag as usize] = metatable);
    }

    #[inline(always)]
    pub(crate) fn metamethod(&self, value: Value, event: Event) -> Value {
        let Some(metatable) = self.metatable(value) else { return Value::NIL };
        self.heap.metamethod(metatable, event)
    }

    #[inline]
    fn either_metamethod(&self, a: Value, b: Value, event: Event) -> Option<Applied> {
        let first = self.metamethod(a, event);
        let handler = if first.is_nil() { self.metamethod(b, event) } else { first };
        (!handler.is_nil()).then(|| Applied::binary(handler, a, b))
    }

    /// The name of a value's type in messages.
    pub(crate) fn type_name(&self, value: Value) -> &[u8] {
        let has_own_name = value.tag() == Tag::Table || value.tag().type_name() == "userdata";
        let name = self.metamethod(value, Event::Name).as_string().filter(|_| has_own_name);
        name.map_or(value.tag().type_name().as_bytes(), Gc::bytes)
    }

    #[inline(always)]
    fn charge_link(&mut self, link: usize, key: Value) {
        self.heap.meter.charge((link >= FREE_LINKS).into());
        self.heap.meter.charge_key(key);
    }

    #[inline]
    pub(crate) fn index(&mut self, mut object: Value, key: Value) -> Result<Applied, Fault> {
        for link in 0..MAX_CHAIN {
            self.charge_link(link, key);
            let own = object.as_table().map(|table| table.get(key));
            if let Some(value) = own.filter(|value| !value.is_nil()) {
                return Ok(Applied::Value(value));
            }
            match self.metamethod(object, Event::Index) {
                handler if handler.is_nil() => return own.map(Applied::Value).ok_or(Fault::Type("index", object)),
                handler if handler.is_function() => return Ok(Applied::binary(handler, object, key)),
                handler => object = handler,
            }
        }
        Err(Fault::Other("'__index' chain too long; possible loop"))
    }

    /// `is_name` says that the key is a short string written in a program.
    #[inline]
    pub(crate) fn assign(
        &mut self,
        mut object: Value,
        key: Value,
        value: Value,
        is_name: bool,
    ) -> Result<Applied, Fault> {
        for link in 0..MAX_CHAIN {
            self.charge_link(link, key);
            let handler = self.metamethod(object, Event::NewIndex);
            if let Some(table) = object.as_table().filter(|table| handler.is_nil() || !table.get(key).is_nil()) {
                match key.as_string().filter(|_| is_name && !table.is_frozen()) {
                    Some(name) => table.set_field(&mut self.heap, name, value),
                    None => table.set(&mut self.heap, key, value).map_err(|bad| Fault::Other(bad.message()))?,
                }
                return Ok(Applied::Value(Value::NIL));
            }
            if handler.is_nil() {
                return Err(Fault::Type("index", object));
            }
            if handler.is_function() {
                return Ok(Applied::Call(handler, Arguments([object, key, value], 3)));
            }
            object = handler;
        }
        Err(Fault::Other("'__newindex' chain too long; possible loop"))
    }

    #[inline]
    pub(crate) fn length(&self, value: Value) -> Result<Applied, Fault> {
        if let Some(string) = value.as_string() {
            return Ok(Applied::Value((string.len as i64).into()));
        }
        let handler = self.metamethod(value, Event::Length);
        if !handler.is_nil() {
            return Ok(Applied::binary(handler, value, value));
        }
        let table = value.as_table().ok_or(Fault::Type("get length of", value))?;
        Ok(Applied::Value((table.len() as i64).into()))
    }

    #[inline]
    pub(crate) fn arithmetic(&self, operator: Arith, a: Value, b: Value) -> Result<Applied, Fault> {
        let is_bitwise = operator as u8 >= Arith::And as u8;
        if let (Some(x), Some(y)) = (a.as_number(), b.as_number()) {
            match (number::arithmetic(operator, x, y), operator) {
                (Some(result), _) => return Ok(Applied::Value(result.into())),
                (None, Arith::Mod) => return Err(Fault::Other("attempt to perform 'n%0'")),
                (None, Arith::FloorDiv) => return Err(Fault::Other("attempt to divide by zero")),
                (None, _) => {}
            }
        }
        self.either_metamethod(a, b, operator.into()).ok_or_else(|| operand_fault(is_bitwise, a, b))
    }

    /// `event` is `Negate` or `BitNot`.
    pub(crate) fn unary(&self, event: Event, value: Value) -> Result<Applied, Fault> {
        let result = match (event, value.as_number()) {
            (Event::Negate, Some(Number::Integer(integer))) => Some(Number::Integer(integer.wrapping_neg())),
            (Event::Negate, Some(Number::Float(float))) => Some(Number::Float(-float)),
            (_, number) => number.and_then(|number| number::arithmetic(Arith::Xor, number, Number::Integer(-1))),
        };
        let applied = result.map(|number| Applied::Value(number.into()));
        let applied = applied.or_else(|| self.either_metamethod(value, value, event));
        applied.ok_or_else(|| operand_fault(event == Event::BitNot, value, value))
    }

    /// Strings of different lengths cost nothing, so only this charges; a lookup by a long key does not.
    #[inline]
    pub(crate) fn equal(&mut self, a: Value, b: Value) -> Applied {
        if let (Some(x), Some(y)) = (a.as_string(), b.as_string()) {
            self.heap.meter.charge_bytes(if x.len == y.len { x.len } else { 0 });
        }
        let are_equal = a.raw_equal(b);
        let may_ask = !are_equal && a.tag() == b.tag() && matches!(a.tag(), Tag::Table | Tag::Userdata);
        may_ask
            .then(|| self.either_metamethod(a, b, Event::Equal))
            .flatten()
            .unwrap_or(Applied::Value(are_equal.into()))
    }

    /// `a < b`, or `a <= b`. The flag says that a metamethod's answer must be negated.
    #[inline]
    pub(crate) fn order(&mut self, a: Value, b: Value, or_equal: bool) -> Result<(Applied, bool), Fault> {
        let answer = |truth: bool| Ok((Applied::Value(truth.into()), false));
        if let (Some(x), Some(y)) = (a.as_number(), b.as_number()) {
            return answer(if or_equal { number::less_equal(x, y) } else { number::less_than(x, y) });
        }
        if let (Some(x), Some(y)) = (a.as_string(), b.as_string()) {
            let order = self.heap.compare_strings(x, y);
            return answer(if or_equal { order.is_le() } else { order.is_lt() });
        }
        let direct = self.either_metamethod(a, b, if or_equal { Event::LessEqual } else { Event::Less });
        // Stock builds keep Lua 5.3's rule that `a <= b` may be answered by `not (b < a)`.
        let reversed = || or_equal.then(|| self.either_metamethod(b, a, Event::Less)).flatten();
        direct.map(|call| (call, false)).or_else(|| Some((reversed()?, true))).ok_or(Fault::Compare(a, b))
    }

    /// For two values of which at least one is neither a string nor a number.
    pub(crate) fn concat_metamethod(&self, a: Value, b: Value) -> Result<Applied, Fault> {
        let culprit = if is_text(a) { b } else { a };
        self.either_metamethod(a, b, Event::Concat).ok_or(Fault::Type("concatenate", culprit))
    }

    /// Words a fault as stock Lua does. `describe` names the variable that a value came from, as in " (local 'x')".
    #[cold]
    pub(crate) fn word_fault(&self, fault: Fault, describe: impl Fn(Value) -> Vec<u8>) -> Vec<u8> {
        match fault {
            Fault::Type(action, value) => {
                [b"attempt to ", action.as_bytes(), b" a ", self.type_name(value), b" value", &describe(value)].concat()
            }
            Fault::NotInteger(value) => [b"number", &describe(value)[..], b" has no integer representation"].concat(),
            Fault::Compare(a, b) => match (self.type_name(a), self.type_name(b)) {
                (first, second) if first == second => [b"attempt to compare two ", first, b" values"].concat(),
                (first, second) => [b"attempt to compare ", first, b" with ", second].concat(),
            },
            Fault::Other(message) => message.into(),
        }
    }
}

impl Heap {
    #[inline]
    pub fn compare_strings(&mut self, a: Gc<Str>, b: Gc<Str>) -> std::cmp::Ordering {
        self.meter.charge_bytes(a.len.min(b.len));
        // The first bytes nearly always decide, which saves a call of memcmp.
        a.bytes().first().cmp(&b.bytes().first()).then_with(|| a.bytes().cmp(b.bytes()))
    }
}

/// Whether concatenation takes it as it is.
#[inline(always)]
pub fn is_text(value: Value) -> bool {
    matches!(value.tag(), Tag::String | Tag::Integer | Tag::Float)
}

/// A number's text, as a string.
pub fn number_to_string(heap: &mut Heap, number: Number) -> Gc<Str> {
    heap.string(NumberText::new(number).as_bytes())
}

fn operand_fault(is_bitwise: bool, a: Value, b: Value) -> Fault {
    let action = if is_bitwise { "perform bitwise operation on" } else { "perform arithmetic on" };
    match (a.as_number(), b.as_number()) {
        (None, _) => Fault::Type(action, a),
        (_, None) => Fault::Type(action, b),
        (Some(Number::Float(float)), _) if number::float_to_integer(float).is_none() => Fault::NotInteger(a),
        _ => Fault::NotInteger(b),
    }
}
