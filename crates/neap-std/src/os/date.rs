//! `os.date`.

use super::system::{self, Date, MAX_CONVERSION};
use super::time::{CONVERSION_COST, to_table};
use crate::io::backend::system_text;
use crate::job::{Job, Work, cost};
use crate::output::Output;
use neap_vm::api::{Call, Flow, Result, Step, Str};

fn format_of<'h>(call: &mut Call<'h>) -> Result<&'h [u8]> {
    Ok(call.optional(0, Call::check_string)?.map_or(b"%c", Str::bytes))
}

pub fn date(call: &mut Call<'_>) -> Result<Flow> {
    let format = format_of(call)?;
    let time = call.optional(1, Call::check_integer)?.unwrap_or_else(system::now);
    let is_utc = format.starts_with(b"!");
    let date =
        Date::at(time, is_utc).ok_or_else(|| call.error("date result cannot be represented in this installation"))?;
    call.charge(CONVERSION_COST);
    if matches!(format[is_utc.into()..], [b'*', b't'] | [b'*', b't', 0, ..]) {
        let table = to_table(call, date);
        return call.ret(table);
    }
    Formatter { date, text: Output::new(call), position: is_utc.into() }.run(call)
}

/// The conversion of C99 that the text starts with.
fn conversion(text: &[u8]) -> Option<&[u8]> {
    let (len, letters): (usize, &[u8]) = match text.first()? {
        b'E' => (2, b"cCxXyY"),
        b'O' => (2, b"deHImMSuUVwWy"),
        _ => (1, b"aAbBcCdDeFgGhHIjmMnprRStTuUVwWxXyYzZ%"),
    };
    text.get(..len).filter(|conversion| letters.contains(&conversion[len - 1]))
}

struct Formatter {
    date: Date,
    text: Output,
    position: usize,
}

impl Formatter {
    /// The commonest conversions are done here, in a fraction of the C library's time.
    fn append(&mut self, conversion: &[u8]) {
        let [year, month, day, hour, minute, second, ..] = self.date.parts().map(|part| i64::from(*part));
        let pair = match conversion {
            b"Y" if (1000..10000).contains(&(year + 1900)) => {
                return self.text.append(itoa::Buffer::new().format(year + 1900).as_bytes());
            }
            b"m" => month + 1,
            b"d" => day,
            b"H" => hour,
            b"M" => minute,
            b"S" => second,
            _ => return self.text.append(self.date.convert(conversion, &mut [0; MAX_CONVERSION])),
        };
        self.text.append(&[pair / 10, pair % 10].map(|digit| b'0' + digit as u8));
    }
}

impl Job for Formatter {
    fn owned_bytes(&self) -> usize {
        self.text.len()
    }

    fn advance(&mut self, call: &mut Call<'_>, work: &mut Work) -> Result<Step> {
        let format = format_of(call)?;
        while let Some((&byte, rest)) = format.get(self.position..).and_then(<[u8]>::split_first) {
            if work.is_due() {
                return self.text.check_size(call).map(|()| Step::Pause);
            }
            self.position += 1;
            if byte != b'%' {
                self.text.push(byte);
                work.add(cost::STEP);
                continue;
            }
            let Some(conversion) = conversion(rest) else {
                let rest = system_text(rest).as_encoded_bytes();
                return Err(call.argument_error(0, [b"invalid conversion specifier '%", rest, b"'"].concat()));
            };
            self.append(conversion);
            self.position += conversion.len();
            work.add(cost::VALUE);
        }
        self.text.ret(call, work)
    }
}
