//! An isolate's recent patterns. A call takes its matcher out and gives it back, so nothing is shared while it pauses.
//!
//! Whether a pattern may be cached depends on its length alone, and a hit is charged the same as a miss.

use super::matcher::Matcher;
use super::program::{Program, Syntax};
use neap_vm::api::{BYTES_PER_REDUCTION, Call, Str};
use std::task::{Context, Poll, Waker};

/// A longer pattern is compiled for each call, in portions that are charged.
const MAX_PATTERN: usize = 2048;
const PATTERN_BYTES_PER_REDUCTION: usize = 16;
/// Places that one hash may use.
const WAYS: usize = 4;
const PLACES: usize = 128;
/// Bounds the cache's memory to about 400 KiB.
const MAX_ITEMS: usize = 4096;

struct Cache {
    hashes: [u32; PLACES],
    matchers: [Option<Box<Matcher>>; PLACES],
    misses: usize,
    /// Compiled since it was last emptied.
    items: usize,
}

impl Default for Cache {
    fn default() -> Cache {
        Cache { hashes: [0; _], matchers: [const { None }; _], misses: 0, items: 0 }
    }
}

#[inline]
pub fn borrow(call: &mut Call<'_>, pattern: Str<'_>, syntax: Syntax) -> Box<Matcher> {
    let source = pattern.bytes();
    if source.len() > MAX_PATTERN {
        return compile_later(call, source, syntax);
    }
    call.charge(source.len() / PATTERN_BYTES_PER_REDUCTION);
    let (cache, hash) = (call.state::<Cache>(), pattern.content_hash().wrapping_add(syntax as u32));
    let first = hash as usize % (PLACES / WAYS) * WAYS;
    let place = (first..first + WAYS).find(|&place| cache.hashes[place] == hash);
    let is_same = |matcher: &mut Box<Matcher>| matcher.program.syntax == syntax && matcher.program.source == source;
    match place.and_then(|place| cache.matchers[place].take_if(is_same)) {
        Some(matcher) => matcher,
        None => cache.compile(source, syntax, hash, place.unwrap_or(first + cache.misses % WAYS)),
    }
}

#[inline]
pub fn give_back(call: &mut Call<'_>, matcher: Box<Matcher>) {
    if let Some(place) = matcher.home {
        call.state::<Cache>().matchers[place] = Some(matcher);
    }
}

#[cold]
fn compile_later(call: &mut Call<'_>, source: &[u8], syntax: Syntax) -> Box<Matcher> {
    call.charge(source.len() / BYTES_PER_REDUCTION);
    Matcher::new(Program::default(), Some(Box::pin(Program::compile(source.into(), syntax))), None)
}

impl Cache {
    #[cold]
    fn compile(&mut self, source: &[u8], syntax: Syntax, hash: u32, place: usize) -> Box<Matcher> {
        if self.items > MAX_ITEMS {
            *self = Cache::default();
        }
        let mut compilation = std::pin::pin!(Program::compile(source.into(), syntax));
        loop {
            if let Poll::Ready(program) = compilation.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                (self.hashes[place], self.misses, self.items) =
                    (hash, self.misses + 1, self.items + program.items.len());
                return Matcher::new(program, None, Some(place));
            }
        }
    }
}
