//! `print`.

use crate::io::transfers::{Ticket, Waiting};
use crate::text::{take_display, to_display};
use neap_vm::api::{Access, BYTES_PER_REDUCTION, Call, Event, Flow, Machine, NumberText, Result, Step};

pub fn print(call: &mut Call<'_>) -> Result<Flow> {
    crate::io::when_stdout_is_free(call, |call| call.run(Print { count: call.len(), ..Print::default() }))
}

/// A longer line may be split by another task's, or no limit could end it.
const WHOLE_LINE_BYTES: usize = 1 << 20;

/// Pauses only in a `__tostring` or a very long line, so that tasks do not split each other's lines.
#[derive(Default)]
struct Print {
    count: usize,
    next: usize,
    written: usize,
    is_converting: bool,
    /// What standard output had no room for. The task waits for that once its line is whole.
    behind: Option<Ticket>,
    waiting: Waiting,
}

impl Print {
    fn put(&mut self, call: &mut Call<'_>, text: &[u8]) {
        if let Some(ticket) = crate::io::print_piece(call, text, self.next == self.count) {
            self.behind = Some(ticket);
        }
    }

    fn write(&mut self, call: &mut Call<'_>, text: &[u8]) {
        if self.next > 0 {
            self.put(call, b"\t");
        }
        self.put(call, text);
        call.charge(2 + text.len() / BYTES_PER_REDUCTION);
        (self.next, self.written) = (self.next + 1, self.written + text.len());
    }

    fn must_wait(&mut self, call: &mut Call<'_>) -> bool {
        self.behind.take().is_some_and(|ticket| self.waiting.begin(call, ticket).is_pending())
    }
}

impl Machine for Print {
    fn step(&mut self, call: &mut Call<'_>) -> Result<Step> {
        if self.waiting.resume(call)?.is_pending() {
            return Ok(Step::Wait);
        } else if self.next > self.count {
            return Ok(Step::Return(0));
        }
        let first = self.next;
        if std::mem::take(&mut self.is_converting) {
            let text = take_display(call)?;
            self.write(call, text.bytes());
        }
        while self.next < self.count {
            if self.written > WHOLE_LINE_BYTES && self.next > first {
                if self.must_wait(call) {
                    return Ok(Step::Wait);
                } else if call.must_pause() {
                    return Ok(Step::Pause);
                }
            }
            let value = call.get(self.next);
            if let Some(number) = value.as_number().filter(|_| call.metamethod(value, Event::ToString).is_nil()) {
                self.write(call, NumberText::new(number).as_bytes());
                continue;
            }
            match to_display(call, value)? {
                Access::Done(text) => self.write(call, text.bytes()),
                Access::Call(at) => {
                    self.is_converting = true;
                    return Ok(Step::Call(at));
                }
            }
        }
        self.put(call, b"\n");
        self.next += 1;
        Ok(if self.must_wait(call) { Step::Wait } else { Step::Return(0) })
    }
}
