//! An isolate's recent patterns. A call takes its matcher out and gives it back, so nothing is shared while it pauses.
//!
//! A hit is charged the same as a miss.

use super::matcher::Matcher;
use super::program::{Program, Syntax};
use neap_vm::api::{BYTES_PER_REDUCTION, Call, Str};

/// A longer pattern is compiled in portions that are charged, and only the last few are kept.
const MAX_PATTERN: usize = 2048;
const LONG_PLACES: usize = 4;
const MAX_KEPT_BYTES: usize = 512 << 10;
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
    /// Allocated since it was last emptied.
    items: usize,
    /// The oldest comes first.
    long: Vec<Program>,
}

impl Default for Cache {
    fn default() -> Cache {
        Cache { hashes: [0; _], matchers: [const { None }; _], misses: 0, items: 0, long: Vec::new() }
    }
}

#[inline(always)]
pub fn borrow(call: &mut Call<'_>, pattern: Str<'_>, syntax: Syntax) -> Box<Matcher> {
    let source = pattern.bytes();
    if source.len() > MAX_PATTERN {
        return compile_later(call, source, syntax);
    }
    call.charge(source.len() / PATTERN_BYTES_PER_REDUCTION);
    let (cache, hash) = (call.state::<Cache>(), pattern.content_hash().wrapping_add(syntax as u32));
    let first = hash as usize % (PLACES / WAYS) * WAYS;
    let place = (first..first + WAYS).find(|&place| cache.hashes[place] == hash);
    let is_same =
        |matcher: &mut Box<Matcher>| matcher.program.syntax == syntax && pattern.has_bytes(&matcher.program.source);
    match place.and_then(|place| cache.matchers[place].take_if(is_same)) {
        Some(matcher) => matcher,
        None => cache.compile(source, syntax, hash, place.unwrap_or(first + cache.misses % WAYS)),
    }
}

#[inline(always)]
pub fn give_back(call: &mut Call<'_>, matcher: Box<Matcher>) {
    match matcher.home {
        Some(place) => call.state::<Cache>().matchers[place] = Some(matcher),
        None => keep_long(call, matcher.program),
    }
}

#[cold]
fn keep_long(call: &mut Call<'_>, program: Program) {
    let long = &mut call.state::<Cache>().long;
    long.push(program);
    while long.len() > LONG_PLACES || long.iter().map(Program::owned_bytes).sum::<usize>() > MAX_KEPT_BYTES {
        long.remove(0);
    }
}

#[cold]
fn compile_later(call: &mut Call<'_>, source: &[u8], syntax: Syntax) -> Box<Matcher> {
    call.charge(source.len() / BYTES_PER_REDUCTION);
    let long = &mut call.state::<Cache>().long;
    let kept = long.iter().position(|kept| kept.syntax == syntax && kept.source == source).map(|at| long.remove(at));
    Matcher::uncompiled(kept.unwrap_or_else(|| Program { source: source.into(), syntax, ..Program::default() }))
}

impl Cache {
    /// Uses the memory of the matcher that it replaces.
    #[inline(never)]
    fn compile(&mut self, source: &[u8], syntax: Syntax, hash: u32, place: usize) -> Box<Matcher> {
        if self.items > MAX_ITEMS {
            *self = Cache::default();
        }
        let mut matcher = self.matchers[place].take().unwrap_or_else(Matcher::new);
        let (room, program) = (matcher.program.items.capacity(), &mut matcher.program);
        source.clone_into(&mut program.source);
        program.syntax = syntax;
        neap_compiler::finish(program.compile());
        self.items += program.items.capacity() - room;
        (self.hashes[place], self.misses, matcher.home) = (hash, self.misses + 1, Some(place));
        matcher
    }
}
