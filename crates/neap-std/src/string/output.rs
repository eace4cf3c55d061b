//! A string that is being built.

use super::job::{PORTION, Work, at_most};
use neap_vm::api::{Call, MAX_STRING, Result, Step, Str};
use std::ops::{Deref, DerefMut};

/// More than one, because callbacks build strings too.
const MAX_SPARES: usize = 4;
const MAX_SPARE_BYTES: usize = 16 * 1024;

#[derive(Default)]
struct Spares(Vec<Vec<u8>>);

/// A job adds a bounded amount between two calls of [`Output::check_size`].
#[derive(Default)]
pub struct Output {
    bytes: Vec<u8>,
    /// How much of an unfinished `copy` is done.
    copied: usize,
}

impl Output {
    #[inline]
    pub fn new(call: &mut Call<'_>) -> Output {
        Output { bytes: call.state::<Spares>().0.pop().unwrap_or_default(), copied: 0 }
    }

    #[inline]
    pub fn check_size(&self, call: &mut Call<'_>) -> Result<()> {
        if self.len() > MAX_STRING { Err(call.memory_error()) } else { Ok(()) }
    }

    /// Appends bytes of any length. False if it has done a portion, and must be given the same bytes again.
    #[inline(always)]
    #[must_use]
    pub fn copy(&mut self, bytes: &[u8], work: &mut Work) -> bool {
        let rest = bytes.get(self.copied..).unwrap_or_default();
        let piece = at_most(rest, PORTION);
        self.bytes.extend_from_slice(piece);
        work.add(piece.len());
        let is_done = piece.len() == rest.len();
        self.copied = if is_done { 0 } else { self.copied + piece.len() };
        is_done
    }

    #[inline]
    pub fn fill(&mut self, byte: u8, count: usize) {
        self.bytes.resize(self.bytes.len() + count, byte);
    }

    #[inline]
    pub fn finish<'h>(&mut self, call: &mut Call<'h>, work: &mut Work) -> Result<Str<'h>> {
        self.check_size(call)?;
        work.add(self.len());
        let string = call.string(&self.bytes);
        self.discard(call);
        Ok(string)
    }

    /// Ends a job with the string as its result.
    #[inline]
    pub fn ret(&mut self, call: &mut Call<'_>, work: &mut Work) -> Result<Step> {
        let string = self.finish(call, work)?;
        call.push(string);
        Ok(Step::Return(1))
    }

    #[inline]
    pub fn discard(&mut self, call: &mut Call<'_>) {
        let (mut bytes, spares) = (std::mem::take(&mut self.bytes), &mut call.state::<Spares>().0);
        if bytes.capacity() <= MAX_SPARE_BYTES && spares.len() < MAX_SPARES {
            bytes.clear();
            spares.push(bytes);
        }
    }
}

impl Deref for Output {
    type Target = Vec<u8>;

    #[inline(always)]
    fn deref(&self) -> &Vec<u8> {
        &self.bytes
    }
}

impl DerefMut for Output {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Vec<u8> {
        &mut self.bytes
    }
}
