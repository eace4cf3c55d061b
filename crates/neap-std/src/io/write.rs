//! `write`. Nothing that another task writes comes between the parts of one call.

use super::files::{self, Files, Handle};
use super::object::{Direction, check_open_file};
use super::outcome::{MOVED_PER_REDUCTION, failure};
use super::stream::BLOCK;
use super::transfers::{Ticket, Waiting};
use super::{catch_up_then, is_behind, transfer_then};
use neap_vm::api::{Call, Flow, MAX_STRING, Machine, NumberText, Result, Step, Value};
use std::io;
use std::task::Poll;

/// What an argument costs besides its bytes, in bytes.
const STRING_COST: usize = MOVED_PER_REDUCTION / 2;
const NUMBER_COST: usize = 3 * MOVED_PER_REDUCTION;
/// More than any number costs, its digits included.
const MAX_EXTRA_COST: usize = 8 * MOVED_PER_REDUCTION;

/// What is written for a string or a number.
#[inline(always)]
pub fn text_of<'h: 'n, 'n>(value: Value<'h>, numeral: &'n mut Option<NumberText>) -> Option<&'n [u8]> {
    if let Some(string) = value.as_string() {
        return Some(string.bytes());
    }
    // Unlike `tostring`, stock Lua's `write` does not mark a whole float.
    let text = numeral.insert(NumberText::new(value.as_number()?)).as_bytes();
    Some(text.strip_suffix(b".0").unwrap_or(text))
}

/// Writes the frame's values from `next` to the one before the last, which is the file. It stops only between blocks.
struct Write {
    handle: Handle,
    next: usize,
    /// Bytes of that value that have been written.
    offset: usize,
    /// Several blocks are put together here first, if other tasks could run between them.
    gathered: Option<Vec<u8>>,
    waiting: Waiting,
}

impl Write {
    #[inline(always)]
    fn start(call: &mut Call<'_>, handle: Handle, first: usize) -> Result<Flow> {
        if is_behind(call, handle) {
            return Write::start_behind(call, handle, first);
        }
        Write::start_now(call, handle, first)
    }

    /// Waits before it adds anything, so that a cancelled write happens whole or not at all.
    #[cold]
    fn start_behind(call: &mut Call<'_>, handle: Handle, first: usize) -> Result<Flow> {
        let start = move |call: &mut Call<'_>| Write::start_now(call, handle, first);
        let then = move |call: &mut Call<'_>, _| catch_up_then(call, handle, 0, start);
        transfer_then(call, handle, |stream, patience| Ok(stream.backlog(patience)), then)
    }

    #[inline(always)]
    fn start_now(call: &mut Call<'_>, handle: Handle, first: usize) -> Result<Flow> {
        let cost = |index| MAX_EXTRA_COST + call.get(index).as_string().map_or(0, |string| string.bytes().len());
        let is_long = !call.is_alone() && (first..call.len()).map(cost).sum::<usize>() >= BLOCK;
        let gathers = is_long && call.state::<Files>().sink_of(handle).is_none();
        call.run(Write {
            handle,
            next: first,
            offset: 0,
            gathered: gathers.then(Vec::new),
            waiting: Waiting::default(),
        })
    }

    #[inline(always)]
    fn is_done(&self, call: &Call<'_>) -> bool {
        self.next + 1 >= call.len()
    }

    /// Stops at the end, or after about a block.
    #[inline(always)]
    fn write_block(&mut self, call: &mut Call<'_>) -> Result<io::Result<Option<Ticket>>> {
        let mut cost = 0;
        while !self.is_done(call) && cost < BLOCK {
            let numeral = &mut None;
            let Some(bytes) = text_of(call.get(self.next), numeral) else {
                let _ = self.end_block(call, true);
                return Err(call.type_error(self.next, "string"));
            };
            let bytes = bytes.get(self.offset..).unwrap_or_default();
            let piece = &bytes[..bytes.len().min(BLOCK)];
            let written = match &mut self.gathered {
                Some(gathered) => gather(gathered, piece),
                None => files::write(call, self.handle, piece),
            };
            if let Err(error) = written {
                return Ok(Err(error));
            }
            cost += STRING_COST + piece.len();
            (self.next, self.offset) =
                if piece.len() == bytes.len() { (self.next + 1, 0) } else { (self.next, self.offset + BLOCK) };
            cost += if numeral.is_some() { NUMBER_COST } else { 0 };
        }
        call.charge(cost / MOVED_PER_REDUCTION);
        Ok(self.end_block(call, self.is_done(call)))
    }

    #[inline(always)]
    fn end_block(&mut self, call: &mut Call<'_>, is_last: bool) -> io::Result<Option<Ticket>> {
        if let Some(gathered) = self.gathered.take_if(|_| is_last) {
            files::device(call, self.handle).and_then(|(stream, patience)| stream.accept_whole(gathered, patience))?;
        }
        files::end_write(call, self.handle, true)
    }
}

#[inline(never)]
fn gather(gathered: &mut Vec<u8>, piece: &[u8]) -> io::Result<()> {
    if gathered.len() > MAX_STRING || gathered.try_reserve(piece.len()).is_err() {
        return Err(io::Error::from_raw_os_error(libc::ENOMEM));
    }
    gathered.extend_from_slice(piece);
    Ok(())
}

impl Machine for Write {
    #[inline(always)]
    fn step(&mut self, call: &mut Call<'_>) -> Result<Step> {
        let (mut written, mut has_worked) = (self.waiting.resume(call)?, false);
        loop {
            match written {
                Poll::Pending => return Ok(Step::Wait),
                Poll::Ready(Err(error)) => {
                    failure(call, &error, None).into_iter().for_each(|value| call.push(value));
                    return Ok(Step::Return(3));
                }
                Poll::Ready(Ok(())) if self.is_done(call) => return Ok(Step::Return(1)),
                Poll::Ready(Ok(())) if has_worked && call.must_pause() => return Ok(Step::Pause),
                Poll::Ready(Ok(())) => has_worked = true,
            }
            written = match self.write_block(call)? {
                Ok(Some(ticket)) => self.waiting.begin(call, ticket),
                done => Poll::Ready(done.map(drop)),
            };
        }
    }

    fn owned_bytes(&self) -> usize {
        self.gathered.as_ref().map_or(0, Vec::capacity)
    }
}

pub fn write_default(call: &mut Call<'_>) -> Result<Flow> {
    let (file, handle) = Direction::Output.open_file(call)?;
    call.push(file);
    Write::start(call, handle, 0)
}

pub fn write(call: &mut Call<'_>) -> Result<Flow> {
    let handle = check_open_file(call)?;
    call.push(call.get(0));
    Write::start(call, handle, 1)
}
