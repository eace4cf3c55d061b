//! `table.concat`.

use super::list::{READ, check_list};
use crate::spare;
use neap_vm::api::{Access, BYTES_PER_REDUCTION, Call, Flow, MAX_STRING, Machine, NumberText, Result, Step, Value};

/// What an item costs besides its bytes, in bytes.
const STRING_COST: usize = BYTES_PER_REDUCTION / 2;
const NUMBER_COST: usize = 3 * BYTES_PER_REDUCTION;
/// The cost, in bytes, between two chances to pause.
const PIECE: usize = 64 * BYTES_PER_REDUCTION;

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
    let text = spare::take(call);
    call.run(Concat { text, key: first, last, uncharged: 0, is_awaiting: false })
}

struct Concat {
    text: Vec<u8>,
    key: i64,
    last: i64,
    uncharged: usize,
    is_awaiting: bool,
}

impl Concat {
    #[inline(always)]
    fn append(&mut self, call: &mut Call<'_>, bytes: &[u8]) -> Result<()> {
        if bytes.len() > self.text.capacity() - self.text.len()
            && (self.text.len() + bytes.len() > MAX_STRING || self.text.try_reserve(bytes.len()).is_err())
        {
            return Err(call.memory_error());
        }
        match *bytes {
            [] => {}
            [byte] => self.text.push(byte),
            _ => self.text.extend_from_slice(bytes),
        }
        self.uncharged += bytes.len();
        Ok(())
    }

    #[inline(never)]
    fn append_number<'h>(&mut self, call: &mut Call<'h>, item: Value<'h>) -> Result<()> {
        let Some(number) = item.as_number() else {
            let (kind, key) = (item.type_name(), self.key);
            return Err(call.error(format!("invalid value ({kind}) at index {key} in table for 'concat'")));
        };
        self.uncharged += NUMBER_COST;
        self.append(call, NumberText::new(number).as_bytes())
    }
}

impl Machine for Concat {
    #[inline]
    fn step(&mut self, call: &mut Call<'_>) -> Result<Step> {
        let (list, separator) = (call.get(0), call.get(1).as_string().map_or(&[][..], |text| text.bytes()));
        let mut answer = std::mem::take(&mut self.is_awaiting).then(|| call.take_result());
        loop {
            let own = || list.as_table().map(|table| table.get_item(self.key)).filter(|item| !item.is_nil());
            let item = match answer.take().or_else(own) {
                Some(item) => item,
                None => match call.index(list, self.key)? {
                    Access::Done(item) => item,
                    Access::Call(at) => {
                        self.is_awaiting = true;
                        return Ok(Step::Call(at));
                    }
                },
            };
            match item.as_string() {
                Some(string) => self.append(call, string.bytes())?,
                None => self.append_number(call, item)?,
            }
            if self.key == self.last {
                break;
            }
            self.key += 1;
            self.append(call, separator)?;
            self.uncharged += STRING_COST;
            if self.uncharged >= PIECE {
                call.charge(std::mem::take(&mut self.uncharged) / BYTES_PER_REDUCTION);
                if call.must_pause() {
                    return Ok(Step::Pause);
                }
            }
        }
        call.charge((self.uncharged + self.text.len()) / BYTES_PER_REDUCTION);
        let result = call.join(self.text.len(), [&self.text[..]])?;
        spare::give_back(call, &mut self.text);
        call.set(0, result);
        call.set_len(1);
        Ok(Step::Return(1))
    }
}
