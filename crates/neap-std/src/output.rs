//! A string that is being built.

use crate::job::{PORTION, Work, at_most};
use neap_vm::api::{Call, Draft, Result, Step, Str};
use std::ops::{Deref, DerefMut};

/// More than one, because callbacks build strings too.
const MAX_SPARES: usize = 4;

#[derive(Default)]
struct Spares(Vec<Draft>);

/// A job adds a bounded amount between two calls of [`Output::check_size`].
#[derive(Default)]
pub struct Output {
    bytes: Draft,
    /// How much of an unfinished `copy` is done.
    copied: usize,
}

impl Output {
    #[inline(always)]
    pub fn new(call: &mut Call<'_>) -> Output {
        Output { bytes: call.state::<Spares>().0.pop().unwrap_or_default(), copied: 0 }
    }

    #[inline(always)]
    pub fn check_size(&self, call: &mut Call<'_>) -> Result<()> {
        if call.may_allocate(self.len()) { Ok(()) } else { Err(call.memory_error()) }
    }

    /// Appends bytes of any length. False if it has done a portion, and must be given the same bytes again.
    #[inline(always)]
    #[must_use]
    pub fn copy(&mut self, bytes: &[u8], work: &mut Work) -> bool {
        let rest = bytes.get(self.copied..).unwrap_or_default();
        let piece = at_most(rest, PORTION);
        self.bytes.append(piece);
        work.add(piece.len());
        let is_done = piece.len() == rest.len();
        self.copied = if is_done { 0 } else { self.copied + piece.len() };
        is_done
    }

    #[inline(always)]
    pub fn finish<'h>(&mut self, call: &mut Call<'h>, work: &mut Work) -> Result<Str<'h>> {
        work.add(self.len().min(Draft::MAX_REUSED));
        let string = call.finish_string(&mut self.bytes)?;
        let spares = &mut call.state::<Spares>().0;
        if (1..=Draft::MAX_REUSED).contains(&self.bytes.capacity()) && spares.len() < MAX_SPARES {
            spares.push(std::mem::take(&mut self.bytes));
        }
        Ok(string)
    }

    /// Ends a job with the string as its result.
    #[inline(always)]
    pub fn ret(&mut self, call: &mut Call<'_>, work: &mut Work) -> Result<Step> {
        let string = self.finish(call, work)?;
        call.push(string);
        Ok(Step::Return(1))
    }
}

impl Deref for Output {
    type Target = Draft;

    #[inline(always)]
    fn deref(&self) -> &Draft {
        &self.bytes
    }
}

impl DerefMut for Output {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Draft {
        &mut self.bytes
    }
}
