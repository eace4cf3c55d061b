//! Errors, and how they name a chunk.

use std::fmt;

pub(crate) type Result<T> = std::result::Result<T, CompileError>;

/// Why a chunk could not be loaded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CompileError {
    /// The whole message as stock Lua words it. It quotes the source, so it need not be UTF-8.
    pub message: Vec<u8>,
}

impl fmt::Display for CompileError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&String::from_utf8_lossy(&self.message))
    }
}

impl std::error::Error for CompileError {}

/// The most bytes in a `short_src`.
const SHORT_SOURCE_LENGTH: usize = 59;

/// A chunk's name as messages show it: stock Lua's `short_src`.
pub fn short_source(chunk_name: &[u8]) -> Vec<u8> {
    match until_nul(chunk_name) {
        [b'=', name @ ..] => name[..name.len().min(SHORT_SOURCE_LENGTH)].to_vec(),
        [b'@', path @ ..] if path.len() <= SHORT_SOURCE_LENGTH => path.to_vec(),
        [b'@', path @ ..] => [b"...", &path[path.len() - (SHORT_SOURCE_LENGTH - 3)..]].concat(),
        text => {
            let room = SHORT_SOURCE_LENGTH - r#"[string "..."]"#.len();
            let shown = text.iter().take(room).take_while(|&&byte| byte != b'\n').count();
            let ellipsis: &[u8] = if shown == text.len() && shown < room { b"" } else { b"..." };
            [b"[string \"", &text[..shown], ellipsis, b"\"]"].concat()
        }
    }
}

/// Stock Lua builds its messages from C strings.
pub(crate) fn until_nul(text: &[u8]) -> &[u8] {
    &text[..text.iter().position(|&byte| byte == 0).unwrap_or(text.len())]
}
