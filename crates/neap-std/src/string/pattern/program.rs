//! A compiled pattern.

use super::set::Class;
use memchr::memmem::Finder;
use neap_compiler::end_step;

pub const MAX_CAPTURES: usize = 32;

/// The longest text that is searched for in one piece. The rest of a longer one is compared afterwards.
pub const MAX_NEEDLE: usize = 256;

/// Stock Lua recurses once for each capture mark and each repetition that has matched, and allows this many.
pub const MAX_DEPTH: usize = 199;

/// The matcher's two other states are items too, so that one number says what it does next.
pub const BACKTRACK: usize = 0;
pub const SEEK: usize = 1;
pub const FIRST: usize = 2;

/// How a pattern's text is read.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Syntax {
    #[default]
    Pattern,
    /// A leading `^` stands for itself.
    Unanchored,
    /// Plain text, if it has no special characters.
    Either,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Op {
    Backtrack,
    /// Finds the next place where a match could start.
    Seek,
    /// The same, by the text that it must start with.
    SeekPrefix,
    Byte(u8),
    /// These bytes of the source.
    Literal {
        start: u32,
        end: u32,
    },
    /// One member of the class.
    One,
    Optional,
    PossessiveOptional,
    /// All the members that follow, and at least `least`. Gives them back one by one.
    Greedy {
        least: u8,
    },
    /// The same where giving any back could not help.
    Possessive {
        least: u8,
    },
    Lazy,
    /// Notes where a capture starts (twice its number) or ends (one more).
    Mark(u8),
    /// The same, and counts towards [`MAX_DEPTH`].
    NestedMark(u8),
    SameAs(u8),
    Balanced {
        open: u8,
        close: u8,
    },
    Frontier,
    End,
    Accept,
    /// As in stock Lua, a mistake raises only when the matcher gets to it.
    Raise(Mistake),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mistake {
    EndsWithEscape,
    MissingBracket,
    MissingBalance,
    MissingFrontier,
    UnopenedCapture,
    UnknownCapture(u8),
    TooManyCaptures,
    TooComplex,
}

impl Mistake {
    pub fn message(self) -> String {
        match self {
            Mistake::EndsWithEscape => "malformed pattern (ends with '%')",
            Mistake::MissingBracket => "malformed pattern (missing ']')",
            Mistake::MissingBalance => "malformed pattern (missing arguments to '%b')",
            Mistake::MissingFrontier => "missing '[' after '%f' in pattern",
            Mistake::UnopenedCapture => "invalid pattern capture",
            Mistake::UnknownCapture(number) => return format!("invalid capture index %{number}"),
            Mistake::TooManyCaptures => "too many captures",
            Mistake::TooComplex => "pattern too complex",
        }
        .into()
    }
}

#[derive(Clone, Copy)]
pub struct Item {
    pub op: Op,
    pub class: Class,
    /// For a repetition or a seek, the bytes at which it is no use trying the next item.
    pub skip: Class,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Capture {
    Unfinished,
    Text,
    Position,
}

#[derive(Default)]
pub struct Program {
    pub source: Vec<u8>,
    pub syntax: Syntax,
    pub items: Vec<Item>,
    pub captures: Vec<Capture>,
    pub is_anchored: bool,
    pub prefix: Option<Box<Finder<'static>>>,
    /// A repetition that the pattern starts with. If the match fails, so would any that starts inside its run.
    pub leader: Option<usize>,
    /// How often its compilation stopped.
    pub portions: usize,
}

/// How many items a long compilation goes through before it stops.
pub const PORTION: usize = 256;
pub type Pace = neap_compiler::Pace<PORTION>;

impl Program {
    pub fn owned_bytes(&self) -> usize {
        self.source.capacity() + self.items.capacity() * size_of::<Item>()
    }

    /// Compiles `source`. Is pending after each portion of work, and needs no waker.
    pub async fn compile(&mut self) {
        let mut pace = Pace::default();
        self.items.clear();
        self.captures.clear();
        (self.is_anchored, self.prefix, self.leader) = (false, None, None);
        let depth = self.parse(&mut pace).await;
        // Leaving out backtracking entries would hide that a pattern is too complex.
        if depth <= MAX_DEPTH {
            self.optimize(&mut pace).await;
        }
        self.portions = pace.stops();
    }

    /// Stops as often as compiling did, so that a program that was kept costs the same as a new one.
    pub async fn replay(&mut self) {
        for _ in 0..self.portions {
            end_step().await;
        }
    }
}
