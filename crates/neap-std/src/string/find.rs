//! `string.find`, `string.match` and `string.gmatch`.

use super::job::{Job, PORTION, Text, Work, at_most};
use super::pattern::{self, MAX_NEEDLE, Matcher, Outcome, Syntax};
use super::position;
use neap_vm::api::{BYTES_PER_REDUCTION, Call, Flow, Native, Result, Step, Str, Value};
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

pub fn find(call: &mut Call<'_>) -> Result<Flow> {
    let (subject, pattern, mut start) = arguments(call)?;
    let Some(rest) = subject.bytes().get(start..) else { return call.ret(Value::NIL) };
    let (needle, is_plain) = (pattern.bytes(), call.get(3).is_truthy());
    let syntax = if needle.len() > MAX_NEEDLE {
        if is_plain { Syntax::Plain } else { Syntax::Either }
    } else if is_plain || !pattern::has_specials(needle) {
        let window = at_most(rest, PORTION + needle.len());
        let found = pattern::find_literal(window, needle);
        call.charge(found.unwrap_or(window.len()) / BYTES_PER_REDUCTION);
        match found.map(|offset| (start + offset) as i64) {
            Some(offset) => return call.ret_all([(offset + 1).into(), (offset + needle.len() as i64).into()]),
            None if window.len() == rest.len() => return call.ret(Value::NIL),
            None => start += PORTION,
        }
        Syntax::Plain
    } else {
        Syntax::Pattern
    };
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
    let (subject, pattern) = (call.upvalue(SUBJECT).as_string(), call.upvalue(PATTERN).as_string());
    let (Some(subject), Some(pattern), Some(cursor)) = (subject, pattern, call.upvalue(CURSOR).as_integer()) else {
        return Ok(Flow::returning(0));
    };
    let start = cursor.max(!cursor) as usize;
    if start > subject.bytes().len() {
        return Ok(Flow::returning(0));
    }
    call.set_len(0);
    call.push(subject);
    search(call, subject, pattern, Syntax::Unanchored, start, Report::Iteration { follows_match: cursor < 0 })
}

/// What a search returns.
#[derive(Clone, Copy, PartialEq)]
enum Report {
    Range,
    Captures,
    Iteration { follows_match: bool },
}

/// The subject is the frame's first value.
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
    Search { subject: Text { index: 0, len: subject.bytes().len() }, matcher: Some(matcher), report }.run(call)
}

struct Search {
    subject: Text,
    matcher: Option<Box<Matcher>>,
    report: Report,
}

impl Job for Search {
    #[inline(always)]
    fn advance(&mut self, call: &mut Call<'_>, work: &mut Work) -> Result<Step> {
        let subject = self.subject.bytes(call)?;
        let mut matcher = self.matcher.take().expect("it is given back only at the end");
        let count = match (matcher.run(call, subject, work)?, self.report) {
            (Outcome::Unfinished, _) => {
                self.matcher = Some(matcher);
                return Ok(Step::Pause);
            }
            (Outcome::NotFound, Report::Iteration { .. }) => 0,
            (Outcome::NotFound, _) => {
                call.push(Value::NIL);
                1
            }
            (Outcome::Found, report) => {
                let range = matcher.range();
                match report {
                    Report::Range => [range.start + 1, range.end].into_iter().for_each(|end| call.push(end as i64)),
                    Report::Iteration { .. } => call.set_upvalue(CURSOR, !(range.end as i64)),
                    Report::Captures => {}
                }
                let (bounds, least) = if report == Report::Range { (2, 0) } else { (0, 1) };
                bounds + matcher.push_captures(call, subject, least, work)?
            }
        };
        pattern::give_back(call, matcher);
        Ok(Step::Return(count))
    }
}
