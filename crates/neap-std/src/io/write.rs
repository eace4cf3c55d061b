//! `write`.

use super::files::{Files, Handle};
use super::object::{Direction, check_open_file};
use super::outcome::{MOVED_PER_REDUCTION, failure};
use super::stream::BLOCK;
use neap_vm::api::{Call, Flow, Machine, NumberText, Result, Step};

/// What an argument costs besides its bytes, in bytes.
const STRING_COST: usize = MOVED_PER_REDUCTION / 2;
const NUMBER_COST: usize = 3 * MOVED_PER_REDUCTION;

/// Writes the frame's values from `next` to the one before the last, which is the file. It pauses only once it has
/// written a block, so tasks do not split each other's short writes.
struct Write {
    handle: Handle,
    next: usize,
    /// Bytes of that value that have been written.
    offset: usize,
}

impl Write {
    /// Stops at the end, or after about a block. Gives the cost, in bytes.
    #[inline(always)]
    fn write_block(&mut self, call: &mut Call<'_>) -> Result<std::io::Result<usize>> {
        let mut cost = 0;
        while self.next + 1 < call.len() && cost < BLOCK {
            let (value, numeral) = (call.get(self.next), &mut None);
            let bytes = match (value.as_string(), value.as_number()) {
                (Some(string), _) => string.bytes().get(self.offset..).unwrap_or_default(),
                (_, Some(number)) => {
                    cost += NUMBER_COST;
                    // Unlike `tostring`, stock Lua's `write` does not mark a whole float.
                    let text = numeral.insert(NumberText::new(number)).as_bytes();
                    text.strip_suffix(b".0").unwrap_or(text)
                }
                _ => {
                    let _ = call.state::<Files>().end_write(self.handle);
                    return Err(call.type_error(self.next, "string"));
                }
            };
            let piece = &bytes[..bytes.len().min(BLOCK)];
            if let Err(error) = call.state::<Files>().write(self.handle, piece) {
                return Ok(Err(error));
            }
            cost += STRING_COST + piece.len();
            (self.next, self.offset) =
                if piece.len() == bytes.len() { (self.next + 1, 0) } else { (self.next, self.offset + BLOCK) };
        }
        Ok(call.state::<Files>().end_write(self.handle).map(|()| cost))
    }
}

impl Machine for Write {
    #[inline(always)]
    fn step(&mut self, call: &mut Call<'_>) -> Result<Step> {
        loop {
            match self.write_block(call)? {
                Ok(cost) => call.charge(cost / MOVED_PER_REDUCTION),
                Err(error) => {
                    failure(call, &error, None).into_iter().for_each(|value| call.push(value));
                    return Ok(Step::Return(3));
                }
            }
            if self.next + 1 >= call.len() {
                return Ok(Step::Return(1));
            }
            if call.must_pause() {
                return Ok(Step::Pause);
            }
        }
    }
}

pub fn write_default(call: &mut Call<'_>) -> Result<Flow> {
    let (file, handle) = Direction::Output.open_file(call)?;
    call.push(file);
    call.run(Write { handle, next: 0, offset: 0 })
}

pub fn write(call: &mut Call<'_>) -> Result<Flow> {
    let handle = check_open_file(call)?;
    call.push(call.get(0));
    call.run(Write { handle, next: 1, offset: 0 })
}
