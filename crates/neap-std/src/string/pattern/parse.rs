//! A pattern's text to its items.

use super::program::{Capture, Item, MAX_CAPTURES, Mistake, Op, Pace, Program, Syntax};
use super::set::{Class, Set};

/// Bounds a program's memory. A run of plain text is one item.
const MAX_ITEMS: usize = 1 << 20;
/// Bytes of plain text that count as one item of work.
const PLAIN_PIECE: usize = 16;
const SPECIALS: Set = Set::of_all(b"^$*+?.([%-");

struct Parser<'p> {
    source: &'p [u8],
    at: usize,
    items: &'p mut Vec<Item>,
    captures: &'p mut Vec<Capture>,
    /// The most that stock Lua could recurse.
    depth: usize,
    pace: &'p mut Pace,
}

/// `string.find` takes a pattern without any of these as plain text.
#[inline]
pub fn has_specials(pattern: &[u8]) -> bool {
    pattern.iter().any(|&byte| SPECIALS.contains(byte))
}

impl Program {
    /// Gives the most that stock Lua could recurse.
    pub(super) async fn parse(&mut self, pace: &mut Pace) -> usize {
        let Program { source, items, captures, syntax, is_anchored, .. } = self;
        items.reserve(source.len().min(12) + 3);
        let mut parser = Parser { source, at: 0, items, captures, depth: 0, pace };
        parser.emit(Op::Backtrack);
        parser.emit(Op::Seek);
        if *syntax == Syntax::Either && parser.is_plain().await {
            parser.emit_literal(0, source.len());
            parser.at = source.len();
        } else {
            *is_anchored = *syntax != Syntax::Unanchored && parser.accept(b'^');
        }
        let last = parser.sequence().await.map_or_else(Op::Raise, |()| Op::Accept);
        parser.emit(last);
        parser.depth
    }
}

impl Parser<'_> {
    async fn is_plain(&mut self) -> bool {
        for piece in self.source.chunks(PLAIN_PIECE) {
            if has_specials(piece) {
                return false;
            }
            self.pace.spend(1).await;
        }
        true
    }

    fn next(&mut self) -> Option<u8> {
        self.source.get(self.at).copied().inspect(|_| self.at += 1)
    }

    fn accept(&mut self, byte: u8) -> bool {
        let is_there = self.source.get(self.at) == Some(&byte);
        self.at += usize::from(is_there);
        is_there
    }

    #[inline(always)]
    fn emit(&mut self, op: Op) {
        self.blank_item().op = op;
    }

    /// An item is filled in where it lies: copying one that has just been written in small parts would stall.
    #[inline(always)]
    fn blank_item(&mut self) -> &mut Item {
        static BLANK: Item = Item { op: Op::Accept, class: Class::EMPTY, skip: Class::EMPTY };
        self.items.push_mut(BLANK)
    }

    #[inline(always)]
    fn emit_class(&mut self, op: Op, set: Set) {
        let item = self.blank_item();
        (item.op, item.class) = (op, Class::new(set));
    }

    fn emit_literal(&mut self, start: usize, end: usize) {
        match self.items.last_mut() {
            _ if start == end => {}
            Some(Item { op: Op::Literal { end: last, .. }, .. }) if *last as usize == start => *last = end as u32,
            _ => self.emit(Op::Literal { start: start as u32, end: end as u32 }),
        }
    }

    fn emit_mark(&mut self, mark: usize) {
        self.emit(Op::NestedMark(mark as u8));
        self.depth += 1;
    }

    async fn sequence(&mut self) -> Result<(), Mistake> {
        while let Some(byte) = self.next() {
            if self.items.len() > MAX_ITEMS {
                return Err(Mistake::TooComplex);
            }
            match byte {
                b'(' => self.open_capture()?,
                b')' => self.close_capture()?,
                b'$' if self.at == self.source.len() => self.emit(Op::End),
                b'.' => self.repetition(Some(Set::ALL)),
                b'[' => {
                    let set = self.bracket().await?;
                    self.repetition(Some(set));
                }
                b'%' => match self.next().ok_or(Mistake::EndsWithEscape)? {
                    b'b' => {
                        let (open, close) = self.next().zip(self.next()).ok_or(Mistake::MissingBalance)?;
                        self.emit(Op::Balanced { open, close });
                    }
                    b'f' if self.accept(b'[') => {
                        let set = self.bracket().await?;
                        self.emit_class(Op::Frontier, set);
                    }
                    b'f' => return Err(Mistake::MissingFrontier),
                    digit @ b'0'..=b'9' => self.back_reference(digit - b'0')?,
                    letter => self.repetition(Set::named(letter)),
                },
                _ => self.plain_text(),
            }
            self.pace.spend(1).await;
        }
        Ok(())
    }

    /// The byte just read, and a piece of the plain text after it. A sign that follows is for the last byte alone.
    #[inline(always)]
    fn plain_text(&mut self) {
        let is_plain = |&&byte: &&u8| !SPECIALS.contains(byte) && byte != b')';
        let more = self.source[self.at..].iter().take(PLAIN_PIECE).take_while(is_plain).count();
        self.emit_literal(self.at - 1, self.at - 1 + more);
        self.at += more;
        self.repetition(None);
    }

    /// One byte of `set`, or else the byte just read, and the sign that may follow.
    #[inline(always)]
    fn repetition(&mut self, set: Option<Set>) {
        let op = match (self.source.get(self.at), set) {
            (Some(b'*'), _) => Op::Greedy { least: 0 },
            (Some(b'+'), _) => Op::Greedy { least: 1 },
            (Some(b'-'), _) => Op::Lazy,
            (Some(b'?'), _) => Op::Optional,
            (_, Some(set)) => return self.emit_class(Op::One, set),
            (_, None) => return self.emit_literal(self.at - 1, self.at),
        };
        self.emit_class(op, set.unwrap_or_else(|| Set::of(self.source[self.at - 1])));
        self.at += 1;
        self.depth += 1;
    }

    fn open_capture(&mut self) -> Result<(), Mistake> {
        if self.captures.len() == MAX_CAPTURES {
            return Err(Mistake::TooManyCaptures);
        }
        self.emit_mark(2 * self.captures.len());
        let capture = if self.accept(b')') { Capture::Position } else { Capture::Unfinished };
        self.captures.push(capture);
        Ok(())
    }

    fn close_capture(&mut self) -> Result<(), Mistake> {
        let open = self.captures.iter().rposition(|&capture| capture == Capture::Unfinished);
        let open = open.ok_or(Mistake::UnopenedCapture)?;
        self.captures[open] = Capture::Text;
        self.emit_mark(2 * open + 1);
        Ok(())
    }

    fn back_reference(&mut self, number: u8) -> Result<(), Mistake> {
        match self.captures.get(usize::from(number).wrapping_sub(1)) {
            Some(Capture::Text) => self.emit(Op::SameAs(number - 1)),
            // No text equals a position.
            Some(Capture::Position) => self.emit(Op::One),
            _ => return Err(Mistake::UnknownCapture(number)),
        }
        Ok(())
    }

    /// After a `[`. The end is found first, because that takes no notice of ranges: `[a-%]]` ends at the second `]`.
    async fn bracket(&mut self) -> Result<Set, Mistake> {
        let is_negated = self.accept(b'^');
        let start = self.at;
        while self.at == start || !self.accept(b']') {
            if self.next().ok_or(Mistake::MissingBracket)? == b'%' {
                self.next();
            }
            self.pace.spend(1).await;
        }
        let (mut rest, mut set) = (&self.source[start..self.at], Set::EMPTY);
        loop {
            let (members, len) = match *rest {
                [b'%', letter, ..] => (Set::named(letter).unwrap_or(Set::of(letter)), 2),
                [first, b'-', last, _, ..] => (Set::range(first, last), 3),
                [byte, _, ..] => (Set::of(byte), 1),
                _ => return Ok(if is_negated { !set } else { set }),
            };
            (rest, set) = (&rest[len..], set | members);
            self.pace.spend(1).await;
        }
    }
}
