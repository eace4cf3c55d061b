//! Reading from a connection. A call takes all of its items or none, and is made again after each wait, so one that is
//! cancelled loses nothing.

use super::connection::Connection;
use super::socket::{READABLE, closed};
use super::{Object, SOCKET_BYTES, check_most, fail, wait_then, with_received, would_block};
use crate::io::format::{Format, Item};
use crate::io::outcome::explain;
use crate::io::read::{ITEM_COST, iterator, push_formats};
use crate::io::stream::{BLOCK, Input};
use neap_vm::api::{BYTES_PER_REDUCTION, Call, Continuation, Flow, MAX_STRING, Native, Result, Value};
use neap_vm::native;
use std::cell::RefMut;
use std::io;

/// Gives what has arrived to `then`. It is empty at the end.
#[inline(always)]
fn receive<'h, T>(
    call: &mut Call<'h>,
    connection: &mut Connection,
    most: usize,
    then: impl FnOnce(&mut Call<'h>, &mut Input, &[u8]) -> T,
) -> io::Result<T> {
    let socket = connection.socket.as_ref().ok_or_else(closed)?.get()?;
    if connection.is_drained && !call.is_cancelled() && call.can_wait() {
        return Err(io::ErrorKind::WouldBlock.into());
    }
    with_received::<_, false>(call, socket, most, |call, bytes, _| {
        connection.is_drained = (1..most).contains(&bytes.len());
        then(call, &mut connection.input, bytes)
    })
}

fn wait(call: &mut Call<'_>, mut connection: RefMut<'_, Connection>, again: Continuation) -> Result<Flow> {
    if connection.input.unread().is_empty() && connection.input.bytes.capacity() > 0 {
        connection.input = Input::default();
        count_buffer(call, &connection);
    }
    let socket = connection.socket.clone();
    drop(connection);
    wait_then(call, socket, READABLE, move |call| {
        Connection::check(call)?.is_drained = false;
        again(call)
    })
}

fn count_buffer(call: &mut Call<'_>, connection: &Connection) {
    if let Some(object) = call.get(0).as_userdata() {
        object.set_owned_bytes(call, SOCKET_BYTES + connection.input.bytes.capacity());
    }
}

pub fn recv(call: &mut Call<'_>) -> Result<Flow> {
    let (mut connection, most) = (Connection::check(call)?, check_most(call)?);
    let buffered = connection.input.unread().len().min(most);
    if buffered > 0 {
        let text = call.string(&connection.input.unread()[..buffered]);
        connection.input.consume(buffered);
        call.charge(ITEM_COST + buffered / BYTES_PER_REDUCTION);
        return call.ret(text);
    }
    match receive(call, &mut connection, most, |call, _, bytes| (!bytes.is_empty()).then(|| call.string(bytes))) {
        Ok(text) => call.ret(text),
        Err(error) if would_block(&error) => wait(call, connection, recv),
        Err(error) => fail(call, error),
    }
}

fn too_long() -> io::Error {
    io::Error::other("line too long")
}

/// Pushes an item for each format in the frame, up to the first that is absent. False if more input is needed.
fn push_items(call: &mut Call<'_>, connection: &mut Connection, at_end: bool) -> Result<io::Result<bool>> {
    let (input, end) = (&mut connection.input, call.len());
    for index in 1..end.max(2) {
        let format = if index < end { Format::check(call, index)? } else { Format::LINE };
        let limit =
            if matches!(format, Format::Line { .. } | Format::Number) { connection.line_limit } else { usize::MAX };
        let (before, searched) = (input.unread().len(), input.searched);
        let item = format.take(input, false).or_else(|| at_end.then(|| format.take(input, true))?);
        call.charge(ITEM_COST + input.searched.saturating_sub(searched) / BYTES_PER_REDUCTION);
        match item {
            None if before > limit => return Ok(Err(too_long())),
            None if before > MAX_STRING => return Err(call.memory_error()),
            None => return Ok(Ok(false)),
            Some(Item::Absent) => {
                call.push(Value::NIL);
                break;
            }
            Some(Item::Number(number)) => call.push(number),
            Some(Item::Text { start, len }) => {
                let bytes = &input.bytes[start..start + len];
                if bytes.strip_suffix(b"\n").unwrap_or(bytes).len() > limit {
                    return Ok(Err(too_long()));
                }
                let text = call.join(len, [bytes])?;
                call.push(text);
                call.charge(len / BYTES_PER_REDUCTION);
            }
        }
    }
    Ok(Ok(true))
}

/// As `push_items`, but leaves the frame and the input as they were unless it has them all.
fn take_items(call: &mut Call<'_>, connection: &mut Connection, at_end: bool) -> Result<io::Result<bool>> {
    let (start, end) = (connection.input.start, call.len());
    let taken = push_items(call, connection, at_end);
    if matches!(taken, Ok(Ok(true))) {
        connection.input.trim();
    } else {
        call.set_len(end);
        if std::mem::replace(&mut connection.input.start, start) != start {
            connection.input.searched = 0;
        }
    }
    taken
}

fn append(input: &mut Input, bytes: &[u8]) -> io::Result<usize> {
    input.compact();
    input.bytes.try_reserve(bytes.len()).map_err(|_| io::Error::from_raw_os_error(libc::ENOMEM))?;
    input.bytes.extend_from_slice(bytes);
    Ok(bytes.len())
}

/// An iterator raises where `read` returns a failure.
pub fn read<const IS_ITERATOR: bool>(call: &mut Call<'_>) -> Result<Flow> {
    let (mut connection, end, mut filled) = (Connection::check(call)?, call.len(), None);
    if !call.reserve(end) {
        return Err(call.error("stack overflow (too many arguments)"));
    }
    let error = loop {
        match take_items(call, &mut connection, filled == Some(0))? {
            Ok(true) => return Ok(Flow::returning(call.len() - end)),
            Ok(false) if filled.is_some() && call.must_pause() => return call.pause_then(read::<IS_ITERATOR>),
            Ok(false) => {}
            Err(error) => break error,
        }
        match receive(call, &mut connection, BLOCK, |_, input, bytes| append(input, bytes)).and_then(|count| count) {
            Ok(count) => filled = Some(count),
            Err(error) if would_block(&error) => return wait(call, connection, read::<IS_ITERATOR>),
            Err(error) => break error,
        }
        count_buffer(call, &connection);
    };
    if IS_ITERATOR { Err(call.error(explain(&error, None))) } else { fail(call, error) }
}

pub fn lines(call: &mut Call<'_>) -> Result<Flow> {
    static ITERATOR: Native = native!("lines iterator", |call| {
        push_formats(call);
        read::<true>(call)
    });
    Connection::check(call)?;
    let iterator = iterator(call, &ITERATOR, call.get(0), false)?;
    call.ret(iterator)
}
