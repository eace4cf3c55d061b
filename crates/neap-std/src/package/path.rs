//! Search paths.

use crate::io::backend::is_readable;
use crate::job::{Job, PORTION, Text, Work, at_most, cost};
use memchr::memmem;
use neap_vm::api::{BYTES_PER_REDUCTION, Call, Flow, Native, Result, Step, Value};
use neap_vm::native;

pub const LUA: &str = "/usr/local/share/lua/5.4/?.lua;/usr/local/share/lua/5.4/?/init.lua;\
    /usr/local/lib/lua/5.4/?.lua;/usr/local/lib/lua/5.4/?/init.lua;\
    /usr/share/lua/5.4/?.lua;/usr/share/lua/5.4/?/init.lua;./?.lua;./?/init.lua";

/// Debian keeps modules in a folder that is named for the processor.
macro_rules! c_path {
    ($processor:literal) => {
        concat!(
            "/usr/local/lib/lua/5.4/?.so;/usr/lib/",
            $processor,
            "-linux-gnu/lua/5.4/?.so;/usr/lib/lua/5.4/?.so;/usr/local/lib/lua/5.4/loadall.so;./?.so"
        )
    };
}
pub const C: &str = if cfg!(target_arch = "aarch64") { c_path!("aarch64") } else { c_path!("x86_64") };

/// What trying to open one file costs.
const OPEN_COST: usize = 100 * BYTES_PER_REDUCTION;

/// `package.searchpath`, for the searchers to call.
pub static SEARCH: Native = native!("", searchpath).hidden();

/// Gives the first file that can be read, or nil and a list of those that were tried.
pub fn searchpath(call: &mut Call<'_>) -> Result<Flow> {
    let (name, path) = (Text::check(call, 0)?, Text::check(call, 1)?);
    call.set_len(4);
    for (index, default) in [(2, "."), (3, "/")] {
        if call.get(index).is_nil() {
            let default = call.string(default);
            call.set(index, default);
        }
    }
    let (separator, replacement) = (Text::check(call, 2)?, Text::check(call, 3)?);
    Search { name, path, separator, replacement, stage: Stage::Name, source: Vec::new(), output: Output::default() }
        .run(call)
}

/// What the output is. It is the source of the next stage.
#[derive(Clone, Copy)]
enum Stage {
    /// The name, with its separators replaced.
    Name,
    /// The path, with that for each mark.
    Files,
    /// The message about those that have been tried.
    Tried,
}

struct Search {
    name: Text,
    path: Text,
    separator: Text,
    replacement: Text,
    stage: Stage,
    source: Vec<u8>,
    output: Output,
}

impl Job for Search {
    fn advance(&mut self, call: &mut Call<'_>, work: &mut Work) -> Result<Step> {
        while !work.is_due() {
            let (is_over, next) = match self.stage {
                Stage::Name => {
                    let (old, new) = (self.separator.bytes(call)?, self.replacement.bytes(call)?);
                    let name = self.name.bytes(call)?;
                    (self.output.replace_next(call, name, old, new, work)?, Stage::Files)
                }
                Stage::Files => {
                    let path = self.path.bytes(call)?;
                    (self.output.replace_next(call, path, b"?", &self.source, work)?, Stage::Tried)
                }
                Stage::Tried => match self.try_next(call, work)? {
                    Some(step) => return Ok(step),
                    None => continue,
                },
            };
            if is_over {
                (self.source, self.stage) = (std::mem::take(&mut self.output).bytes, next);
            }
        }
        Ok(Step::Pause)
    }

    fn owned_bytes(&self) -> usize {
        self.source.capacity() + self.output.bytes.capacity()
    }
}

impl Search {
    fn try_next(&mut self, call: &mut Call<'_>, work: &mut Work) -> Result<Option<Step>> {
        let rest = &self.source[self.output.read..];
        let file = &rest[..memchr::memchr(b';', rest).unwrap_or(rest.len())];
        work.add(OPEN_COST + file.len());
        if is_readable(file) {
            let file = call.string(file);
            call.push(file);
            return Ok(Some(Step::Return(1)));
        }
        let is_last = file.len() == rest.len();
        self.output.append(call, &[b"no file '", file, if is_last { b"'" } else { b"'\n\t" }], work)?;
        self.output.read += file.len() + 1;
        Ok(is_last.then(|| {
            let tried = call.string(&self.output.bytes);
            call.push(Value::NIL);
            call.push(tried);
            Step::Return(2)
        }))
    }
}

#[derive(Default)]
struct Output {
    bytes: Vec<u8>,
    /// How much of its input it stands for.
    read: usize,
}

impl Output {
    fn append(&mut self, call: &mut Call<'_>, parts: &[&[u8]], work: &mut Work) -> Result<()> {
        let len = parts.iter().map(|part| part.len()).sum();
        if !call.may_allocate(self.bytes.len() + len) || self.bytes.try_reserve(len).is_err() {
            return Err(call.memory_error());
        }
        parts.iter().for_each(|part| self.bytes.extend_from_slice(part));
        work.add(cost::VALUE + len);
        Ok(())
    }

    /// Copies `text` as far as the next `old`, or for a portion. Tells whether that was all of it.
    fn replace_next(
        &mut self,
        call: &mut Call<'_>,
        text: &[u8],
        old: &[u8],
        new: &[u8],
        work: &mut Work,
    ) -> Result<bool> {
        let rest = &text[self.read..];
        let portion = at_most(rest, PORTION.max(old.len()));
        let found = memmem::find(at_most(rest, portion.len() + old.len()), old).filter(|_| !old.is_empty());
        let (kept, old, new) = found.map_or((portion, &b""[..], &b""[..]), |start| (&rest[..start], old, new));
        work.add((kept.len() + old.len()) * cost::BYTE);
        self.append(call, &[kept, new], work)?;
        self.read += kept.len() + old.len();
        Ok(self.read == text.len())
    }
}
