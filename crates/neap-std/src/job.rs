//! Work on text that is charged as it goes, and can pause.
//!
//! A job stops after each fixed portion of work, whatever is left of the slice, and only then is asked whether it must
//! pause. So its portions, and their charges, depend on its arguments alone.

use neap_vm::api::{BYTES_PER_REDUCTION, Call, Flow, Machine, Result, Step};

/// What things cost, in units of one byte copied.
pub mod cost {
    /// A byte that is looked at on its own.
    pub const BYTE: usize = 8;
    /// A few instructions: one item of a pattern, one character, one value pushed.
    pub const STEP: usize = 32;
    /// Making a string, or writing a number.
    pub const VALUE: usize = 256;
}

/// The work between two chances to pause: about 2.5 µs.
pub const PORTION: usize = 256 * BYTES_PER_REDUCTION;

/// Work that has not been charged yet.
#[derive(Clone, Copy, Default)]
pub struct Work(usize);

impl Work {
    #[inline(always)]
    pub fn add(&mut self, cost: usize) {
        self.0 += cost;
    }

    /// Whether the job has done its portion.
    #[inline(always)]
    pub fn is_due(self) -> bool {
        self.0 >= PORTION
    }

    #[inline(always)]
    pub fn charge(&mut self, call: &mut Call<'_>) {
        call.charge(std::mem::take(self).0 / BYTES_PER_REDUCTION);
    }
}

pub trait Job: Send + Sized + 'static {
    /// Gives `Step::Pause` once it has done a portion. It is called again, at once or after a pause.
    fn advance(&mut self, call: &mut Call<'_>, work: &mut Work) -> Result<Step>;

    fn owned_bytes(&self) -> usize {
        0
    }

    #[inline(always)]
    fn run(self, call: &mut Call<'_>) -> Result<Flow> {
        call.run(Paced { job: self, work: Work::default() })
    }
}

struct Paced<J> {
    job: J,
    work: Work,
}

impl<J: Job> Machine for Paced<J> {
    #[inline(always)]
    fn step(&mut self, call: &mut Call<'_>) -> Result<Step> {
        loop {
            let step = self.job.advance(call, &mut self.work);
            // Work adds up across calls, since a callee that is a built-in never pauses for its caller.
            if !matches!(step, Ok(Step::Call(_))) {
                self.work.charge(call);
            }
            if !matches!(step, Ok(Step::Pause)) || call.must_pause() {
                return step;
            }
        }
    }

    fn owned_bytes(&self) -> usize {
        self.job.owned_bytes()
    }
}

/// A string in the frame, which a job finds again after each pause. Should anything have replaced it by then with one
/// of the same length, the job's offsets still lie inside it.
#[derive(Clone, Copy, Default)]
pub struct Text {
    pub index: usize,
    pub len: usize,
}

impl Text {
    #[inline(always)]
    pub fn check(call: &mut Call<'_>, index: usize) -> Result<Text> {
        Ok(Text { index, len: call.check_string(index)?.bytes().len() })
    }

    #[inline(always)]
    pub fn bytes<'h>(self, call: &mut Call<'h>) -> Result<&'h [u8]> {
        match call.get(self.index).as_string() {
            Some(string) if string.bytes().len() == self.len => Ok(string.bytes()),
            _ => Err(call.error("string changed while in use")),
        }
    }
}

/// The first `limit` bytes, or all of them.
#[inline(always)]
pub fn at_most(bytes: &[u8], limit: usize) -> &[u8] {
    &bytes[..bytes.len().min(limit)]
}
