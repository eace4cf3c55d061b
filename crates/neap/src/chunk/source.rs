//! What a chunk can be made from.

use crate::{CompiledChunk, Error, Lua, Result, Table};
use neap_vm::api::MAX_STRING;
use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub enum Source<'a> {
    Bytes(Cow<'a, [u8]>),
    File(Cow<'a, Path>),
    Compiled(Cow<'a, CompiledChunk>),
    /// Text, and the variables that it has captured.
    Capturing(&'static str, Result<Table>),
}

impl Default for Source<'_> {
    fn default() -> Self {
        Source::Bytes(Cow::Borrowed(&[]))
    }
}

/// Text or a binary chunk, the path of a file of either, or a [`CompiledChunk`].
pub trait AsChunk<'a> {
    #[doc(hidden)]
    fn into_source(self, lua: &Lua) -> Source<'a>;
}

macro_rules! sources {
    ($($(const $length:ident)? [$source:ty] $own:ident => $variant:ident($inner:expr);)*) => {$(
        impl<'a, $(const $length: usize)?> AsChunk<'a> for $source {
            fn into_source(self, _: &Lua) -> Source<'a> {
                let $own = self;
                Source::$variant($inner)
            }
        }
    )*};
}

sources! {
    [&'a str] text => Bytes(text.as_bytes().into());
    [&'a String] text => Bytes(text.as_bytes().into());
    [String] text => Bytes(text.into_bytes().into());
    [&'a [u8]] bytes => Bytes(bytes.into());
    const N [&'a [u8; N]] bytes => Bytes(bytes.into());
    [&'a Vec<u8>] bytes => Bytes(bytes.into());
    [Vec<u8>] bytes => Bytes(bytes.into());
    [&'a Path] path => File(path.into());
    [&'a PathBuf] path => File(path.into());
    [PathBuf] path => File(path.into());
    [&'a CompiledChunk] chunk => Compiled(Cow::Borrowed(chunk));
    [CompiledChunk] chunk => Compiled(Cow::Owned(chunk));
}

/// What `chunk!` expands to: its text, and a function that stores its captures in a table.
pub struct Capturing<F: FnOnce(&Table) -> Result<()>>(pub &'static str, pub F);

impl<'a, F: FnOnce(&Table) -> Result<()>> AsChunk<'a> for Capturing<F> {
    fn into_source(self, lua: &Lua) -> Source<'a> {
        Source::Capturing(self.0, lua.create_table().and_then(|captures| (self.1)(&captures).map(|()| captures)))
    }
}

/// Makes an environment of `captures`, which leaves every other name to `outer`.
pub fn over(captures: Table, outer: Table) -> Result<Table> {
    captures.set_metatable(Some(captures.0.lua.create_table_from([("__index", &outer), ("__newindex", &outer)])?))?;
    Ok(captures)
}

/// Stops reading once the file is known to be too long for the isolate.
pub fn read(path: &Path, lua: &Lua) -> Result<Vec<u8>> {
    let (mut contents, most) = (Vec::new(), lua.with_vm(|vm| vm.memory_limit())?.min(MAX_STRING));
    let read = File::open(path).and_then(|file| file.take(most as u64 + 1).read_to_end(&mut contents));
    match read.map_err(|error| io::Error::new(error.kind(), format!("cannot read {}: {error}", path.display())))? {
        len if len <= most => Ok(contents),
        _ => Err(Error::MemoryError(format!("not enough memory: {} is longer than {most} bytes", path.display()))),
    }
}
