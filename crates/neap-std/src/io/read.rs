//! `read` and `lines`.

use super::backend::Mode;
use super::files::{self, Files, Handle};
use super::format::{Format, Item};
use super::object::{Direction, check_open_file, open_handle};
use super::opening::{Opener, discard, open_with, require_file};
use super::outcome::{MOVED_PER_REDUCTION, SYSTEM_CALL, explain, failure};
use super::stream::Filled;
use super::transfers::Waiting;
use neap_vm::api::{BYTES_PER_REDUCTION, Call, Flow, MAX_STRING, Machine, Native, Result, Step, Value};
use neap_vm::native;
use std::io;
use std::ops::ControlFlow;

/// As in stock Lua.
const MAX_LINES_FORMATS: usize = 250;
/// Reductions for an item, besides its bytes.
pub const ITEM_COST: usize = 2;
/// Items that one call reads between two chances to pause.
const ITEMS_PER_PIECE: usize = 256;

/// The upvalues of an iterator. The formats are a sequence, or nil for plain lines.
const FILE: u8 = 0;
const OWNS_FILE: u8 = 1;
const FORMATS: u8 = 2;
static ITERATOR: Native = native!("lines iterator", next_line);

/// The next item, if the whole of it is in the buffer. It is nil if there is no such item.
#[inline(always)]
fn take<'h>(call: &mut Call<'h>, handle: Handle, format: Format, at_end: bool) -> io::Result<Option<Value<'h>>> {
    let input = &mut call.state::<Files>().stream(handle)?.input;
    let Some(item) = format.take(input, at_end) else { return Ok(None) };
    let value = match item {
        Item::Absent => Value::NIL,
        Item::Number(number) => number.into(),
        Item::Text { len, .. } if len > MAX_STRING => return Err(io::Error::from_raw_os_error(libc::ENOMEM)),
        Item::Text { start, len } => {
            // The buffer is lent out, since making a string needs all of the isolate.
            let bytes = std::mem::take(&mut input.bytes);
            let text = call.string(&bytes[start..start + len]);
            call.charge(len / BYTES_PER_REDUCTION);
            let input = &mut call.state::<Files>().stream(handle)?.input;
            input.bytes = bytes;
            input.trim();
            text.into()
        }
    };
    call.charge(ITEM_COST);
    Ok(Some(value))
}

/// The formats are in the frame from `next` to `end`, and the items go above them.
struct Read {
    handle: Handle,
    next: usize,
    end: usize,
    is_iterator: bool,
    /// What the file's buffer held when it was last filled.
    buffered: usize,
    waiting: Waiting,
}

impl Read {
    /// With no formats, it reads a line.
    #[inline(always)]
    fn start(call: &mut Call<'_>, handle: Handle, first: usize, is_iterator: bool) -> Result<Flow> {
        let end = call.len();
        if end <= first + 1 {
            let format = if end > first { Format::check(call, first)? } else { Format::LINE };
            if let Ok(Some(item)) = take(call, handle, format, false) {
                if is_iterator && item.is_nil() {
                    return Ok(Flow::returning(end_iteration(call)));
                }
                return call.ret(item);
            }
        }
        Read { handle, next: first, end, is_iterator, buffered: 0, waiting: Waiting::default() }.run(call)
    }

    #[inline(never)]
    fn run(self, call: &mut Call<'_>) -> Result<Flow> {
        if !call.reserve(self.end) {
            return Err(call.error("stack overflow (too many arguments)"));
        }
        call.run(self)
    }

    /// Breaks if it has to pause or wait.
    fn read<'h>(&mut self, call: &mut Call<'h>, format: Format) -> io::Result<ControlFlow<Step, Value<'h>>> {
        let mut filled = None;
        loop {
            if let Some(item) = take(call, self.handle, format, filled == Some(0))? {
                return Ok(ControlFlow::Continue(item));
            }
            if filled.is_some() && call.must_pause() {
                return Ok(ControlFlow::Break(Step::Pause));
            }
            let longest = call.longest_string();
            let (stream, patience) = files::device(call, self.handle)?;
            let outcome = stream.fill(patience, longest)?;
            self.buffered = stream.input.bytes.len();
            match outcome {
                Filled::Bytes(count) => {
                    call.charge(SYSTEM_CALL + count / MOVED_PER_REDUCTION);
                    filled = Some(count);
                }
                Filled::Later(ticket) => {
                    if self.waiting.begin(call, ticket).is_pending() {
                        return Ok(ControlFlow::Break(Step::Wait));
                    }
                }
            }
        }
    }

    fn fail(&self, call: &mut Call<'_>, error: &io::Error) -> Result<Step> {
        if error.kind() == io::ErrorKind::OutOfMemory {
            return Err(call.memory_error());
        }
        if self.is_iterator {
            return Err(call.error(explain(error, None)));
        }
        failure(call, error, None).into_iter().for_each(|value| call.push(value));
        Ok(Step::Return(3))
    }
}

impl Machine for Read {
    fn owned_bytes(&self) -> usize {
        self.buffered
    }

    fn step(&mut self, call: &mut Call<'_>) -> Result<Step> {
        if self.waiting.resume(call)?.is_pending() {
            return Ok(Step::Wait);
        }
        loop {
            let format = if self.next < self.end { Format::check(call, self.next)? } else { Format::LINE };
            let item = match self.read(call, format) {
                Ok(ControlFlow::Continue(item)) => item,
                Ok(ControlFlow::Break(step)) => return Ok(step),
                Err(error) => return self.fail(call, &error),
            };
            if self.is_iterator && item.is_nil() && call.len() == self.end {
                return Ok(Step::Return(end_iteration(call)));
            }
            call.push(item);
            self.next += 1;
            if item.is_nil() || self.next >= self.end {
                return Ok(Step::Return(call.len() - self.end));
            }
            if self.next.is_multiple_of(ITEMS_PER_PIECE) && call.must_pause() {
                return Ok(Step::Pause);
            }
        }
    }
}

pub fn read_default(call: &mut Call<'_>) -> Result<Flow> {
    let (_, handle) = Direction::Input.open_file(call)?;
    Read::start(call, handle, 0, false)
}

pub fn read(call: &mut Call<'_>) -> Result<Flow> {
    let handle = check_open_file(call)?;
    Read::start(call, handle, 1, false)
}

fn next_line(call: &mut Call<'_>) -> Result<Flow> {
    let handle = open_handle(call, call.upvalue(FILE)).ok_or_else(|| call.error("file is already closed"))?;
    push_formats(call);
    Read::start(call, handle, 1, true)
}

/// Makes an iterator's frame that of a `read`.
#[inline(always)]
pub fn push_formats(call: &mut Call<'_>) {
    let [file, formats] = call.upvalues([FILE, FORMATS]);
    call.set_len(0);
    call.push(file);
    if let Some(formats) = formats.as_table() {
        (1..=formats.border().min(MAX_LINES_FORMATS)).for_each(|key| call.push(formats.get_item(key as i64)));
    }
}

/// Gives the number of results, which is none.
fn end_iteration(call: &mut Call<'_>) -> usize {
    if call.upvalue(OWNS_FILE).is_truthy() {
        discard(call, call.upvalue(FILE));
    }
    0
}

/// Over `file`, with the formats that follow the first argument.
pub fn iterator<'h>(call: &mut Call<'h>, next: &'static Native, file: Value<'h>, owns_file: bool) -> Result<Value<'h>> {
    if call.len() > MAX_LINES_FORMATS + 1 {
        return Err(call.argument_error(MAX_LINES_FORMATS + 1, "too many arguments"));
    }
    let formats = (call.len() > 1).then(|| call.pack(1));
    Ok(call.closure(next, [file, owns_file.into(), formats.into()]))
}

pub fn lines(call: &mut Call<'_>) -> Result<Flow> {
    check_open_file(call)?;
    let iterator = iterator(call, &ITERATOR, call.get(0), false)?;
    call.ret(iterator)
}

pub fn lines_of_path(call: &mut Call<'_>) -> Result<Flow> {
    if !call.get(0).is_nil() {
        return open_with::<Lines, true>(call);
    }
    call.set_len(call.len().max(1));
    let default = Direction::Input.file(call);
    call.set(0, default);
    lines(call)
}

struct Lines;

impl Opener for Lines {
    fn mode(_: &mut Call<'_>) -> Result<Mode> {
        Ok(Mode::READ)
    }

    fn finish<'h>(call: &mut Call<'h>, path: &[u8], file: io::Result<Value<'h>>) -> Result<Flow> {
        let file = require_file(call, path, file)?;
        let iterator = iterator(call, &ITERATOR, file, true)?;
        call.ret_all([iterator, Value::NIL, Value::NIL, file])
    }
}
