//! Runs a program on a subject. All of its state is here, so it can stop between any two steps.

use super::program::{BACKTRACK, Capture, FIRST, MAX_CAPTURES, MAX_DEPTH, Mistake, Op, Program, SEEK};
use crate::job::{PORTION, Work, at_most, cost};
use neap_vm::api::{Call, Result, Value};
use std::ops::Range;
use std::pin::Pin;

pub enum Outcome {
    Found,
    NotFound,
    /// It has done a portion of work, and must be run again.
    Unfinished,
}

/// An item that could match in another way.
struct Choice {
    item: usize,
    /// Where the next item was last tried.
    at: usize,
    /// How far back the item may go.
    floor: usize,
}

type Compilation = Pin<Box<dyn Future<Output = Program> + Send>>;

pub struct Matcher {
    pub(super) program: Program,
    /// Until it ends, the program is empty.
    compilation: Option<Compilation>,
    /// Its place in the cache.
    pub(super) home: Option<usize>,
    choices: Vec<Choice>,
    marks: [usize; 2 * MAX_CAPTURES],
    item: usize,
    /// Where this attempt started, and how far it has got.
    start: usize,
    at: usize,
    /// How many bytes after `at` a long item has matched so far.
    progress: usize,
    /// Unclosed pairs in a `%b`.
    depth: usize,
    /// No match starts between `start` and this.
    next_start: usize,
    /// Where the last match ended. The next may not end there too.
    last_end: Option<usize>,
}

pub enum Captured {
    Text(Range<usize>),
    Position(usize),
}

/// What an item that may be long has done with the bytes before it.
enum Advance {
    Matched(usize),
    Partly(usize),
    Failed,
}

impl Matcher {
    pub(super) fn new() -> Box<Matcher> {
        Box::new(Matcher {
            program: Program::default(),
            compilation: None,
            home: None,
            choices: Vec::new(),
            marks: [0; _],
            item: SEEK,
            start: 0,
            at: 0,
            progress: 0,
            depth: 0,
            next_start: 0,
            last_end: None,
        })
    }

    /// One that compiles its program in portions, when it is first run, unless it has items already.
    pub(super) fn uncompiled(mut program: Program) -> Box<Matcher> {
        let mut matcher = Matcher::new();
        matcher.compilation = Some(Box::pin(async {
            if program.items.is_empty() {
                program.compile().await
            } else {
                program.replay().await
            }
            program
        }));
        matcher
    }

    pub fn owned_bytes(&self) -> usize {
        size_of::<Matcher>() + self.program.owned_bytes()
    }

    /// Begins a search from `start`, which is no more than the subject's length.
    #[inline(always)]
    pub fn begin(&mut self, start: usize, follows_match: bool) {
        self.choices.clear();
        self.item = if self.program.is_anchored { FIRST } else { SEEK };
        (self.start, self.at, self.progress, self.next_start) = (start, start, 0, 0);
        self.last_end = follows_match.then_some(start);
    }

    /// The subject must have the same length each time.
    #[inline(always)]
    pub fn run(&mut self, call: &mut Call<'_>, subject: &[u8], work: &mut Work) -> Result<Outcome> {
        if self.compilation.is_some() && !self.compile(work) {
            return Ok(Outcome::Unfinished);
        }
        self.search(subject, work).map_err(|mistake| call.error(mistake.message()))
    }

    #[cold]
    fn compile(&mut self, work: &mut Work) -> bool {
        work.add(PORTION);
        if let Some(program) = self.compilation.as_mut().and_then(|future| neap_compiler::resume(future.as_mut())) {
            (self.program, self.compilation) = (program, None);
            self.begin(self.start, self.last_end.is_some());
        }
        self.compilation.is_none()
    }

    fn search(&mut self, subject: &[u8], total: &mut Work) -> std::result::Result<Outcome, Mistake> {
        let (program, items) = (&self.program, &self.program.items[..]);
        let (mut index, mut at, mut spent) = (self.item, self.at, *total);
        let work = &mut spent;

        macro_rules! go_to {
            ($index:expr) => {{
                index = $index;
                continue;
            }};
        }
        macro_rules! choose {
            ($at:expr, $floor:expr) => {{
                if self.choices.len() == MAX_DEPTH {
                    break Err(Mistake::TooComplex);
                }
                self.choices.push(Choice { item: index, at: $at, floor: $floor });
            }};
        }
        // The length of what a long item has matched, once it is done.
        macro_rules! finish {
            ($advance:expr) => {{
                let advance = $advance;
                let before = std::mem::take(&mut self.progress);
                match advance {
                    Advance::Matched(len) => before + len,
                    Advance::Failed => go_to!(BACKTRACK),
                    Advance::Partly(len) => {
                        self.progress = before + len;
                        continue;
                    }
                }
            }};
        }

        let outcome = loop {
            if work.is_due() {
                break Ok(Outcome::Unfinished);
            }
            work.add(cost::STEP);
            let item = &items[index];
            match item.op {
                Op::Byte(byte) if subject.get(at) == Some(&byte) => at += 1,
                Op::One if item.class.has(subject.get(at)) => at += 1,
                Op::End if at == subject.len() => {}
                Op::Byte(_) | Op::One | Op::End => go_to!(BACKTRACK),
                Op::Mark(mark) => self.marks[usize::from(mark)] = at,
                Op::NestedMark(mark) => {
                    self.marks[usize::from(mark)] = at;
                    choose!(at, at);
                }
                Op::Literal { start, end } => {
                    let literal = &program.source[start as usize + self.progress..end as usize];
                    at += finish!(compare(&subject[at + self.progress..], literal, work));
                }
                Op::SameAs(capture) => {
                    let capture =
                        &subject[self.marks[2 * usize::from(capture)]..self.marks[2 * usize::from(capture) + 1]];
                    at += finish!(compare(&subject[at + self.progress..], &capture[self.progress..], work));
                }
                Op::PossessiveOptional => at += usize::from(item.class.has(subject.get(at))),
                Op::Optional => {
                    if item.class.has(subject.get(at)) {
                        choose!(at, at);
                        at += 1;
                    }
                }
                Op::Possessive { least } | Op::Greedy { least } => {
                    let len = finish!(match item.class.span(&subject[at + self.progress..], work) {
                        (len, true) => Advance::Matched(len),
                        (len, false) => Advance::Partly(len),
                    });
                    if len < least.into() {
                        go_to!(BACKTRACK);
                    }
                    at += len;
                    if Some(index) == program.leader {
                        self.next_start = at;
                    }
                    if matches!(item.op, Op::Greedy { .. }) && len > 0 {
                        choose!(at, at - len + usize::from(least));
                    }
                }
                Op::Lazy => {
                    if item.class.has(subject.get(at)) {
                        at += item.skip.span(&subject[at..], work).0;
                        choose!(at, at);
                    }
                }
                Op::Balanced { open, close } => {
                    if self.progress == 0 {
                        if subject.get(at) != Some(&open) {
                            go_to!(BACKTRACK);
                        }
                        (self.progress, self.depth) = (1, 1);
                    }
                    at += finish!(balance(&subject[at + self.progress..], open, close, &mut self.depth, work));
                }
                Op::Frontier => {
                    let is_in = |at: usize| item.class.set.contains(subject.get(at).copied().unwrap_or(0));
                    if is_in(at.wrapping_sub(1)) || !is_in(at) {
                        go_to!(BACKTRACK);
                    }
                }
                Op::Accept if self.last_end == Some(at) => {
                    self.choices.clear();
                    self.next_start = 0;
                    go_to!(BACKTRACK);
                }
                Op::Accept => break Ok(Outcome::Found),
                Op::Raise(mistake) => break Err(mistake),
                Op::Seek => {
                    if item.skip.has(subject.get(at)) {
                        at += item.skip.span(&subject[at..], work).0;
                    }
                    self.start = at;
                }
                Op::SeekPrefix => {
                    let Some(prefix) = &program.prefix else { go_to!(FIRST) };
                    let window = at_most(&subject[at..], PORTION + prefix.needle().len());
                    let found = prefix.find(window);
                    work.add(found.unwrap_or(window.len()));
                    match found {
                        Some(offset) => (self.start, at) = (at + offset, at + offset),
                        None if at + window.len() == subject.len() => break Ok(Outcome::NotFound),
                        None => {
                            at += PORTION;
                            continue;
                        }
                    }
                }
                Op::Backtrack => {
                    let Some(choice) = self.choices.last_mut() else {
                        if program.is_anchored || self.start == subject.len() {
                            break Ok(Outcome::NotFound);
                        }
                        at = self.next_start.max(self.start + 1);
                        go_to!(SEEK);
                    };
                    let item = &items[choice.item];
                    (index, at) = (choice.item, choice.at);
                    match item.op {
                        Op::Greedy { .. } if at > choice.floor => {
                            at -= 1 + item.skip.span_back(&subject[choice.floor + 1..at], work);
                            choice.at = at;
                        }
                        Op::Lazy if item.class.has(subject.get(at)) => {
                            at += 1 + item.skip.span(&subject[at + 1..], work).0;
                            choice.at = at;
                        }
                        op => {
                            self.choices.pop();
                            if matches!(op, Op::Lazy) && Some(index) == program.leader {
                                self.next_start = at;
                            }
                            if !matches!(op, Op::Optional) {
                                go_to!(BACKTRACK);
                            }
                        }
                    }
                }
            }
            index += 1;
        };
        (self.item, self.at, *total) = (index, at, spent);
        outcome
    }

    pub fn is_anchored(&self) -> bool {
        self.program.is_anchored
    }

    /// The match that has been found.
    #[inline(always)]
    pub fn range(&self) -> Range<usize> {
        self.start..self.at
    }

    #[inline(always)]
    pub fn capture_count(&self) -> usize {
        self.program.captures.len()
    }

    /// The first capture of a pattern that has none is the whole match.
    #[inline(always)]
    pub fn capture(&self, call: &mut Call<'_>, index: usize) -> Result<Captured> {
        match self.program.captures.get(index) {
            None => Ok(Captured::Text(self.range())),
            Some(Capture::Text) => Ok(Captured::Text(self.marks[2 * index]..self.marks[2 * index + 1])),
            Some(Capture::Position) => Ok(Captured::Position(self.marks[2 * index] + 1)),
            Some(Capture::Unfinished) => Err(call.error("unfinished capture")),
        }
    }

    #[inline(always)]
    pub fn capture_value<'h>(
        &self,
        call: &mut Call<'h>,
        subject: &[u8],
        index: usize,
        work: &mut Work,
    ) -> Result<Value<'h>> {
        Ok(match self.capture(call, index)? {
            Captured::Position(position) => (position as i64).into(),
            Captured::Text(range) => {
                work.add(cost::VALUE + range.len());
                call.string(&subject[range]).into()
            }
        })
    }

    /// Pushes the captures, and at least `least` values. Gives their count.
    #[inline(always)]
    pub fn push_captures(&self, call: &mut Call<'_>, subject: &[u8], least: usize, work: &mut Work) -> Result<usize> {
        let count = self.capture_count().max(least);
        for index in 0..count {
            let value = self.capture_value(call, subject, index, work)?;
            call.push(value);
        }
        Ok(count)
    }
}

#[inline(always)]
fn compare(bytes: &[u8], expected: &[u8], work: &mut Work) -> Advance {
    let piece = at_most(expected, PORTION);
    if bytes.len() < expected.len() {
        return Advance::Failed;
    }
    work.add(piece.len());
    match bytes.starts_with(piece) {
        false => Advance::Failed,
        true if piece.len() == expected.len() => Advance::Matched(piece.len()),
        true => Advance::Partly(piece.len()),
    }
}

fn balance(bytes: &[u8], open: u8, close: u8, depth: &mut usize, work: &mut Work) -> Advance {
    let (piece, mut unclosed) = (at_most(bytes, PORTION / cost::BYTE), *depth);
    // A block with too few closing bytes to end the match is only counted, which takes no branches.
    let mut skipped = 0;
    for block in piece.as_chunks::<16>().0 {
        let count = |wanted| usize::from(block.iter().map(|&byte| u8::from(byte == wanted)).sum::<u8>());
        let closing = count(close);
        if closing >= unclosed {
            break;
        }
        (skipped, unclosed) = (skipped + block.len(), unclosed + count(open) - closing);
    }
    let end = piece[skipped..].iter().position(|&byte| {
        if byte == close {
            unclosed -= 1;
            return unclosed == 0;
        }
        unclosed += usize::from(byte == open);
        false
    });
    let end = end.map(|end| skipped + end);
    *depth = unclosed;
    work.add(end.unwrap_or(piece.len()) * cost::BYTE);
    match end {
        Some(end) => Advance::Matched(end + 1),
        None if piece.len() == bytes.len() => Advance::Failed,
        None => Advance::Partly(piece.len()),
    }
}
