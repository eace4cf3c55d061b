//! `os.time`, and dates as tables.

use super::system::{self, Date};
use neap_vm::api::{Access, Call, Flow, Machine, Result, Step, Table, Value};

/// The names of [`Date::parts`], and what Lua adds to each.
const PARTS: [(&str, i64); 8] =
    [("year", 1900), ("month", 1), ("day", 0), ("hour", 0), ("min", 0), ("sec", 0), ("yday", 1), ("wday", 1)];
const SUMMER_TIME: &str = "isdst";
/// The parts that `os.time` reads, and what each is if absent.
const DEFAULTS: [Option<i32>; 6] = [None, None, None, Some(12), Some(0), Some(0)];
/// Reductions for a conversion between a time and a date.
pub const CONVERSION_COST: usize = 50;

/// The field at this place in a date's table. `None` past the last.
fn field<'h>(date: &mut Date, place: usize) -> Option<(&'static str, Value<'h>)> {
    match PARTS.get(place) {
        Some(&(name, bias)) => Some((name, (i64::from(*date.parts()[place]) + bias).into())),
        None => Some((SUMMER_TIME, date.is_summer_time().filter(|_| place == PARTS.len())?.into())),
    }
}

pub fn to_table<'h>(call: &mut Call<'h>, mut date: Date) -> Table<'h> {
    let table = call.table(PARTS.len() + 1, 0);
    for (name, value) in (0..).map_while(|place| field(&mut date, place)) {
        table.set_field(call, name, value);
    }
    table
}

pub fn time(call: &mut Call<'_>) -> Result<Flow> {
    if call.optional(0, Call::check_table)?.is_none() {
        return call.ret(system::now());
    }
    call.charge(CONVERSION_COST);
    call.run(Time { date: Date::blank(), read: 0, written: 0, time: None, is_awaiting: false })
}

/// Reads a date's fields, and writes them back normalised. Any of that may call a metamethod.
struct Time {
    date: Date,
    read: usize,
    written: usize,
    time: Option<i64>,
    is_awaiting: bool,
}

impl Time {
    fn accept<'h>(&mut self, call: &mut Call<'h>, value: Value<'h>) -> Result<()> {
        let Some(&default) = DEFAULTS.get(self.read) else {
            self.date.set_summer_time((!value.is_nil()).then(|| value.is_truthy()));
            self.time = self.date.normalise();
            return Ok(());
        };
        let (name, bias) = PARTS[self.read];
        let part = match call.coerce_to_integer(value) {
            Some(part) => part.checked_sub(bias).and_then(|part| part.try_into().ok()).ok_or("is out-of-bound"),
            None if value.is_nil() => default.ok_or("missing in date table"),
            None => Err("is not an integer"),
        };
        *self.date.parts()[self.read] = part.map_err(|problem| call.error(format!("field '{name}' {problem}")))?;
        Ok(())
    }

    fn wait_for(&mut self, at: usize) -> Result<Step> {
        self.is_awaiting = true;
        Ok(Step::Call(at))
    }
}

impl Machine for Time {
    fn step(&mut self, call: &mut Call<'_>) -> Result<Step> {
        let mut answer = std::mem::take(&mut self.is_awaiting).then(|| call.take_result());
        while self.read <= DEFAULTS.len() {
            let name = call.string(if self.read < DEFAULTS.len() { PARTS[self.read].0 } else { SUMMER_TIME });
            match answer.take().map_or_else(|| call.index(call.get(0), name), |value| Ok(Access::Done(value)))? {
                Access::Done(value) => self.accept(call, value)?,
                Access::Call(at) => return self.wait_for(at),
            }
            self.read += 1;
        }
        while let Some((name, value)) = field(&mut self.date, self.written) {
            self.written += 1;
            let name = call.string(name);
            if let Access::Call(at) = call.assign(call.get(0), name, value)? {
                return self.wait_for(at);
            }
        }
        let time = self.time.ok_or_else(|| call.error("time result cannot be represented in this installation"))?;
        call.push(time);
        Ok(Step::Return(1))
    }
}
