//! `string.find`, `string.match` and `string.gmatch`.

use super::pattern::{self, Matcher, Outcome, Syntax};
use super::plain;
use crate::job::{Job, Text, Work};
use crate::position;
use neap_vm::api::{Call, Flow, Native, Result, Step, Str, Value};
use neap_vm::native;

static ITERATOR: Native = native!("for iterator", next_match);

/// The iterator's upvalues.
const SUBJECT: u8 = 0;
const PATTERN: u8 = 1;
/// Where to search from. After a match it is that offset's complement, and so negative.
const CURSOR: u8 = 2;

/// The subject, the pattern and the offset to start from.
#[inline(always)]
fn arguments<'h>(call: &mut Call<'h>) -> Result<(Str<'h>, Str<'h>, usize)> {
    let (subject, pattern) = (call.check_string(0)?, call.check_string(1)?);
    Ok((subject, pattern, position::start(position::optional(call, 2, 1)?, subject.bytes().len())))
}

#[inline(always)]
pub fn find(call: &mut Call<'_>) -> Result<Flow> {
    let (subject, pattern, start) = arguments(call)?;
    if start > subject.bytes().len() {
        return call.ret(Value::NIL);
    }
    // Looking through a long pattern for special characters is left to its compilation, which can pause.
    let is_short = pattern.bytes().len() <= pattern::MAX_NEEDLE;
    if call.get(3).is_truthy() || is_short && !pattern::has_specials(pattern.bytes()) {
        return plain::find(call, subject.bytes(), pattern.bytes(), start);
    }
    find_pattern(call, subject, pattern, if is_short { Syntax::Pattern } else { Syntax::Either }, start)
}

/// Apart, so that a plain search does not set up the matcher's large frame.
#[inline(never)]
fn find_pattern<'h>(
    call: &mut Call<'h>,
    subject: Str<'h>,
    pattern: Str<'h>,
    syntax: Syntax,
    start: usize,
) -> Result<Flow> {
    search(call, subject, pattern, syntax, start, Report::Range)
}

pub fn match_once(call: &mut Call<'_>) -> Result<Flow> {
    let (subject, pattern, start) = arguments(call)?;
    if start > subject.bytes().len() {
        return call.ret(Value::NIL);
    }
    search(call, subject, pattern, Syntax::Pattern, start, Report::Captures)
}

pub fn gmatch(call: &mut Call<'_>) -> Result<Flow> {
    let (subject, pattern, start) = arguments(call)?;
    let iterator = call.closure(&ITERATOR, [subject.into(), pattern.into(), (start as i64).into()]);
    call.ret(iterator)
}

fn next_match(call: &mut Call<'_>) -> Result<Flow> {
    let [subject, pattern, cursor] = call.upvalues([SUBJECT, PATTERN, CURSOR]);
    let (Some(subject), Some(pattern), Some(cursor)) = (subject.as_string(), pattern.as_string(), cursor.as_integer())
    else {
        return Ok(Flow::returning(0));
    };
    let start = cursor.max(!cursor) as usize;
    if start > subject.bytes().len() {
        return Ok(Flow::returning(0));
    }
    search(call, subject, pattern, Syntax::Unanchored, start, Report::Iteration { follows_match: cursor < 0 })
}

/// What a search returns.
#[derive(Clone, Copy, PartialEq)]
enum Report {
    Range,
    Captures,
    Iteration { follows_match: bool },
}

#[inline(always)]
fn search<'h>(
    call: &mut Call<'h>,
    subject: Str<'h>,
    pattern: Str<'h>,
    syntax: Syntax,
    start: usize,
    report: Report,
) -> Result<Flow> {
    let mut matcher = pattern::borrow(call, pattern, syntax);
    matcher.begin(start, report == Report::Iteration { follows_match: true });
    let mut work = Work::default();
    let outcome = matcher.run(call, subject.bytes(), &mut work);
    let count = match outcome {
        Ok(Outcome::Unfinished) => return go_on(call, subject, matcher, report, work),
        Ok(outcome) => report.push(call, outcome, matcher, subject.bytes(), &mut work),
        Err(error) => Err(error),
    };
    work.charge(call);
    count.map(Flow::returning)
}

#[inline(never)]
fn go_on<'h>(
    call: &mut Call<'h>,
    subject: Str<'h>,
    matcher: Box<Matcher>,
    report: Report,
    mut work: Work,
) -> Result<Flow> {
    work.charge(call);
    call.set_len(0);
    call.push(subject);
    Search { subject: Text::check(call, 0)?, matcher: Some(matcher), report }.run(call)
}

impl Report {
    /// Gives how many values it has pushed.
    #[inline(always)]
    fn push(
        self,
        call: &mut Call<'_>,
        outcome: Outcome,
        matcher: Box<Matcher>,
        subject: &[u8],
        work: &mut Work,
    ) -> Result<usize> {
        let range = matcher.range();
        let count = match (outcome, self) {
            (Outcome::Found, Report::Range) => {
                call.push(range.start as i64 + 1);
                call.push(range.end as i64);
                2 + matcher.push_captures(call, subject, 0, work)?
            }
            (Outcome::Found, Report::Captures) => matcher.push_captures(call, subject, 1, work)?,
            (Outcome::Found, Report::Iteration { .. }) => {
                call.set_upvalue(CURSOR, !(range.end as i64));
                matcher.push_captures(call, subject, 1, work)?
            }
            (_, Report::Iteration { .. }) => 0,
            _ => {
                call.push(Value::NIL);
                1
            }
        };
        pattern::give_back(call, matcher);
        Ok(count)
    }
}

/// A search that takes more than one portion.
struct Search {
    subject: Text,
    matcher: Option<Box<Matcher>>,
    report: Report,
}

impl Job for Search {
    fn owned_bytes(&self) -> usize {
        self.matcher.as_deref().map_or(0, Matcher::owned_bytes)
    }

    fn advance(&mut self, call: &mut Call<'_>, work: &mut Work) -> Result<Step> {
        let subject = self.subject.bytes(call)?;
        let mut matcher = self.matcher.take().expect("it is given back only at the end");
        match matcher.run(call, subject, work)? {
            Outcome::Unfinished => {
                self.matcher = Some(matcher);
                Ok(Step::Pause)
            }
            outcome => self.report.push(call, outcome, matcher, subject, work).map(Step::Return),
        }
    }
}
