//! `table.concat`.

use super::list::{READ, check_list};
use crate::job::{Job, Work, cost};
use crate::output::Output;
use neap_vm::api::{Access, Call, Flow, NumberText, Result, Step, Value};

pub fn concat(call: &mut Call<'_>) -> Result<Flow> {
    check_list(call, 0, READ)?;
    with_length!(call, concat_with_length)
}

#[inline]
fn concat_with_length(call: &mut Call<'_>, length: i64) -> Result<Flow> {
    call.optional(1, Call::check_string)?;
    let first = call.optional(2, Call::check_integer)?.unwrap_or(1);
    let last = call.optional(3, Call::check_integer)?.unwrap_or(length);
    if first > last {
        let empty = call.string("");
        return call.ret(empty);
    }
    Concat { output: Output::new(call), key: first, last, stage: Stage::Item }.run(call)
}

#[derive(Clone, Copy)]
enum Stage {
    Item,
    AwaitingItem,
    /// The item is on top of the frame, and has been copied in part.
    LongItem,
    Separator,
}

struct Concat {
    output: Output,
    key: i64,
    last: i64,
    stage: Stage,
}

impl Concat {
    #[inline(never)]
    fn append_number<'h>(&mut self, call: &mut Call<'h>, item: Value<'h>) -> Result<()> {
        let Some(number) = item.as_number() else {
            let (kind, key) = (item.type_name(), self.key);
            return Err(call.error(format!("invalid value ({kind}) at index {key} in table for 'concat'")));
        };
        self.output.append(NumberText::new(number).as_bytes());
        Ok(())
    }

    fn pause(&mut self, call: &mut Call<'_>, stage: Stage) -> Result<Step> {
        self.stage = stage;
        self.output.check_size(call).map(|()| Step::Pause)
    }
}

impl Job for Concat {
    fn owned_bytes(&self) -> usize {
        self.output.len()
    }

    #[inline(always)]
    fn advance(&mut self, call: &mut Call<'_>, work: &mut Work) -> Result<Step> {
        let (list, separator) = (call.get(0), call.get(1).as_string().map_or(&[][..], |text| text.bytes()));
        let mut held = match self.stage {
            Stage::AwaitingItem => Some(call.take_result()),
            Stage::LongItem => Some(call.pop()),
            Stage::Separator if !self.output.copy(separator, work) => return self.pause(call, Stage::Separator),
            Stage::Separator | Stage::Item => None,
        };
        loop {
            let own = || list.as_table().map(|table| table.get_item(self.key)).filter(|item| !item.is_nil());
            let item = match held.take().or_else(own) {
                Some(item) => item,
                None => match call.index(list, self.key)? {
                    Access::Done(item) => item,
                    Access::Call(at) => {
                        self.stage = Stage::AwaitingItem;
                        return Ok(Step::Call(at));
                    }
                },
            };
            work.add(cost::STEP);
            if let Some(string) = item.as_string() {
                if !self.output.copy(string.bytes(), work) {
                    call.push(item);
                    return self.pause(call, Stage::LongItem);
                }
            } else {
                work.add(cost::VALUE);
                self.append_number(call, item)?;
            }
            if self.key == self.last {
                return self.output.ret(call, work);
            }
            self.key += 1;
            if work.is_due() || !separator.is_empty() && !self.output.copy(separator, work) {
                return self.pause(call, Stage::Separator);
            }
        }
    }
}
