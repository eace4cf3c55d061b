//! Strings that all isolates have, so that built-ins need not look them up.

use super::{Call, Event, Str, Type};

/// The name of each [`Type`], in order, and then the booleans. They follow the events' names in the commons.
pub(crate) const WORDS: [&str; 10] =
    ["nil", "boolean", "number", "string", "table", "function", "userdata", "thread", "false", "true"];
const FIRST_BOOLEAN: usize = Type::Thread as usize + 1;

impl<'h> Call<'h> {
    /// As `type` gives it.
    #[inline(always)]
    pub fn type_text(&self, kind: Type) -> Str<'h> {
        self.word(kind as usize)
    }

    #[inline(always)]
    pub fn boolean_text(&self, truth: bool) -> Str<'h> {
        self.word(FIRST_BOOLEAN + usize::from(truth))
    }

    #[inline(always)]
    fn word(&self, index: usize) -> Str<'h> {
        Str::new(self.vm.heap.strings.commons.words[Event::ALL.len() + index])
    }
}
