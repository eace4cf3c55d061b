//! `string.gsub`.

use super::pattern::{self, Captured, Matcher, Outcome, Syntax};
use crate::job::{Job, PORTION, Text, Work, at_most, cost};
use crate::output::Output;
use crate::position;
use neap_vm::api::{Access, Call, Flow, Result, Step, Type, Value};

const REPLACEMENT: usize = 2;
/// Where a function's or a table's answer stays while it is copied.
const ANSWER: usize = 3;

#[derive(Clone, Copy)]
enum Replacement {
    Template(Text),
    Table,
    Function,
}

#[derive(Clone, Copy)]
enum Phase {
    Search,
    /// A call has been made for the replacement.
    Answer,
    /// Copying what lies before the match.
    Gap,
    /// Expanding the template from this offset.
    Template(usize),
    CopyAnswer,
    Rest,
}

struct Substitute {
    subject: Text,
    replacement: Replacement,
    matcher: Option<Box<Matcher>>,
    phase: Phase,
    count: i64,
    limit: i64,
    /// How much of the subject the output stands for. `None` while nothing has been replaced.
    done: Option<usize>,
    output: Output,
}

pub fn gsub(call: &mut Call<'_>) -> Result<Flow> {
    let (subject, pattern) = (Text::check(call, 0)?, call.check_string(1)?);
    let limit = position::optional(call, 3, i64::MAX)?;
    let replacement = match call.get(REPLACEMENT).type_of() {
        Type::String | Type::Number => Replacement::Template(Text::check(call, REPLACEMENT)?),
        Type::Table => Replacement::Table,
        Type::Function => Replacement::Function,
        _ => return Err(call.type_error(REPLACEMENT, "string/function/table")),
    };
    call.set_len(ANSWER + 1);
    let mut matcher = pattern::borrow(call, pattern, Syntax::Pattern);
    matcher.begin(0, false);
    let phase = if limit > 0 { Phase::Search } else { Phase::Rest };
    let (matcher, output) = (Some(matcher), Output::default());
    Substitute { subject, replacement, matcher, phase, count: 0, limit, done: None, output }.run(call)
}

impl Job for Substitute {
    fn owned_bytes(&self) -> usize {
        self.output.capacity() + self.matcher.as_deref().map_or(0, Matcher::owned_bytes)
    }

    #[inline(always)]
    fn advance(&mut self, call: &mut Call<'_>, work: &mut Work) -> Result<Step> {
        let mut matcher = self.matcher.take().expect("it is given back only at the end");
        let step = self.replace_all(call, &mut matcher, work)?;
        match step {
            Step::Return(_) => pattern::give_back(call, matcher),
            _ => self.matcher = Some(matcher),
        }
        Ok(step)
    }
}

impl Substitute {
    #[inline(always)]
    fn replace_all(&mut self, call: &mut Call<'_>, matcher: &mut Matcher, work: &mut Work) -> Result<Step> {
        let subject = self.subject.bytes(call)?;
        self.output.check_size(call)?;
        loop {
            self.phase = match self.phase {
                Phase::Search => match matcher.run(call, subject, work)? {
                    Outcome::Unfinished => return Ok(Step::Pause),
                    Outcome::NotFound => Phase::Rest,
                    Outcome::Found if matches!(self.replacement, Replacement::Template(_)) => Phase::Gap,
                    Outcome::Found => match self.ask(call, matcher, subject, work)? {
                        Access::Done(answer) => self.take_answer(call, matcher, answer)?,
                        Access::Call(at) => {
                            self.phase = Phase::Answer;
                            return Ok(Step::Call(at));
                        }
                    },
                },
                Phase::Answer => {
                    let answer = call.take_result();
                    self.take_answer(call, matcher, answer)?
                }
                Phase::Gap => {
                    if self.done.is_none() {
                        (self.done, self.output) = (Some(0), Output::new(call));
                    }
                    if !self.output.copy(&subject[self.done.unwrap_or(0)..matcher.range().start], work) {
                        return Ok(Step::Pause);
                    }
                    self.done = Some(matcher.range().end);
                    if let Replacement::Template(_) = self.replacement { Phase::Template(0) } else { Phase::CopyAnswer }
                }
                Phase::Template(from) => match self.expand(call, matcher, subject, from, work)? {
                    None => self.next_search(matcher),
                    Some(stopped) => {
                        self.phase = Phase::Template(stopped);
                        return Ok(Step::Pause);
                    }
                },
                Phase::CopyAnswer => {
                    let answer = call.get(ANSWER).as_string().map_or(&[][..], |answer| answer.bytes());
                    if !self.output.copy(answer, work) {
                        return Ok(Step::Pause);
                    }
                    self.next_search(matcher)
                }
                Phase::Rest => {
                    let result = match self.done {
                        None => call.get(0),
                        Some(done) if self.output.copy(&subject[done..], work) => {
                            self.output.finish(call, work)?.into()
                        }
                        Some(_) => return Ok(Step::Pause),
                    };
                    call.set(ANSWER - 1, result);
                    call.set(ANSWER, self.count);
                    return Ok(Step::Return(2));
                }
            };
        }
    }

    #[inline(always)]
    fn next_search(&mut self, matcher: &mut Matcher) -> Phase {
        self.count += 1;
        matcher.begin(matcher.range().end, true);
        if self.count == self.limit || matcher.is_anchored() { Phase::Rest } else { Phase::Search }
    }

    /// Asks the function or the table what to put in the match's place.
    #[inline(always)]
    fn ask<'h>(
        &self,
        call: &mut Call<'h>,
        matcher: &Matcher,
        subject: &[u8],
        work: &mut Work,
    ) -> Result<Access<Value<'h>>> {
        if let Replacement::Table = self.replacement {
            let key = matcher.capture_value(call, subject, 0, work)?;
            return call.index(call.get(REPLACEMENT), key);
        }
        let at = call.prepare_call(call.get(REPLACEMENT));
        matcher.push_captures(call, subject, 1, work)?;
        Ok(Access::Call(at))
    }

    #[inline(always)]
    fn take_answer<'h>(&mut self, call: &mut Call<'h>, matcher: &mut Matcher, answer: Value<'h>) -> Result<Phase> {
        if !answer.is_truthy() {
            return Ok(self.next_search(matcher));
        }
        let Some(text) = call.coerce_to_string(answer) else {
            return Err(call.error(format!("invalid replacement value (a {})", answer.type_name())));
        };
        call.set(ANSWER, text);
        Ok(Phase::Gap)
    }

    /// Writes the template from offset `at`. Gives where it has stopped, if not at the end.
    #[inline(always)]
    fn expand(
        &mut self,
        call: &mut Call<'_>,
        matcher: &Matcher,
        subject: &[u8],
        mut at: usize,
        work: &mut Work,
    ) -> Result<Option<usize>> {
        let Replacement::Template(template) = self.replacement else { return Ok(None) };
        let template = template.bytes(call)?;
        loop {
            let (part, len) = match template[at..] {
                [] => return Ok(None),
                _ if work.is_due() => return Ok(Some(at)),
                [b'%', b'%', ..] => (&b"%"[..], 2),
                [b'%', b'0', ..] => (&subject[matcher.range()], 2),
                [b'%', digit @ b'1'..=b'9', ..] => {
                    let number = usize::from(digit - b'0');
                    if number > matcher.capture_count().max(1) {
                        return Err(call.error(format!("invalid capture index %{number}")));
                    }
                    match matcher.capture(call, number - 1)? {
                        Captured::Text(range) => (&subject[range], 2),
                        Captured::Position(position) => {
                            self.output.append(itoa::Buffer::new().format(position).as_bytes());
                            (&[][..], 2)
                        }
                    }
                }
                [b'%', ..] => return Err(call.error("invalid use of '%' in replacement string")),
                ref rest => {
                    let plain = until_escape(at_most(rest, PORTION));
                    (plain, plain.len())
                }
            };
            work.add(cost::STEP);
            if !self.output.copy(part, work) {
                return Ok(Some(at));
            }
            at += len;
        }
    }
}

/// What comes before the first `%`, which is seldom far.
#[inline(always)]
pub fn until_escape(bytes: &[u8]) -> &[u8] {
    const NEAR: usize = 16;
    let near = at_most(bytes, NEAR).iter().position(|&byte| byte == b'%');
    let far = || bytes.get(NEAR..).and_then(|far| memchr::memchr(b'%', far)).map(|offset| NEAR + offset);
    &bytes[..near.or_else(far).unwrap_or(bytes.len())]
}
