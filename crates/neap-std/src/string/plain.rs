//! `string.find` for plain text.

use super::pattern::MAX_NEEDLE;
use crate::job::{Job, PORTION, Text, Work, at_most, cost};
use memchr::{memchr, memmem};
use neap_vm::api::{BYTES_PER_REDUCTION, Call, Flow, Result, Step, Value};

/// False starts after which setting up a vectorised search pays.
const MAX_FALSE_STARTS: usize = 4;
/// Fewer bytes than this are gone through sooner than `memchr` is called.
const TINY: usize = 16;

/// The subject and the needle are the first two arguments.
#[inline(always)]
pub fn find(call: &mut Call<'_>, subject: &[u8], needle: &[u8], start: usize) -> Result<Flow> {
    let rest = &subject[start..];
    if rest.len() >= BYTES_PER_REDUCTION || !(1..=MAX_NEEDLE).contains(&needle.len()) {
        return find_in_portions(call, subject, needle, start);
    }
    match find_short(rest, needle).map(|offset| (start + offset) as i64) {
        Some(before) => call.ret_all([(before + 1).into(), (before + needle.len() as i64).into()]),
        None => call.ret(Value::NIL),
    }
}

#[inline(never)]
fn find_in_portions(call: &mut Call<'_>, subject: &[u8], needle: &[u8], start: usize) -> Result<Flow> {
    let (subject, needle) = (Text { index: 0, len: subject.len() }, Text { index: 1, len: needle.len() });
    Find { subject, needle, start, matched: 0 }.run(call)
}

struct Find {
    subject: Text,
    needle: Text,
    start: usize,
    /// How much of the needle has been found at `start`.
    matched: usize,
}

impl Job for Find {
    #[inline(always)]
    fn advance(&mut self, call: &mut Call<'_>, work: &mut Work) -> Result<Step> {
        let (subject, needle) = (self.subject.bytes(call)?, self.needle.bytes(call)?);
        while self.matched < needle.len() {
            if self.start + needle.len() > subject.len() {
                call.push(Value::NIL);
                return Ok(Step::Return(1));
            }
            if work.is_due() {
                return Ok(Step::Pause);
            }
            if self.matched == 0 {
                let prefix = at_most(needle, MAX_NEEDLE);
                let window = at_most(&subject[self.start..], PORTION + prefix.len());
                let found = find_short(window, prefix);
                work.add(found.unwrap_or(window.len()));
                self.start += found.unwrap_or(PORTION);
                self.matched = found.map_or(0, |_| prefix.len());
            } else {
                let piece = at_most(&needle[self.matched..], PORTION);
                let is_there = subject[self.start + self.matched..].starts_with(piece);
                work.add(cost::VALUE + piece.len());
                self.start += usize::from(!is_there);
                self.matched = if is_there { self.matched + piece.len() } else { 0 };
            }
        }
        call.push(self.start as i64 + 1);
        call.push((self.start + needle.len()) as i64);
        Ok(Step::Return(2))
    }
}

/// The needle is not empty.
#[inline(always)]
fn find_short(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    match *needle {
        [wanted] if haystack.len() < TINY => haystack.iter().position(|&byte| byte == wanted),
        _ => find_by_vectors(haystack, needle),
    }
}

#[inline(never)]
fn find_by_vectors(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    let mut from = 0;
    for _ in 0..MAX_FALSE_STARTS {
        from += memchr(needle[0], &haystack[from..])? + 1;
        if needle.len() == 1 || haystack[from..].starts_with(&needle[1..]) {
            return Some(from - 1);
        }
    }
    memmem::find(&haystack[from..], needle).map(|offset| from + offset)
}
