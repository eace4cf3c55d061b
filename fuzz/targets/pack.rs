//! `string.pack`, `packsize` and `unpack` answer as stock Lua does.
#![no_main]

use neap_fuzz::{Script, decode};
use std::sync::LazyLock;

static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("pack.lua"), 100_000));

libfuzzer_sys::fuzz_target!(|input: &[u8]| SCRIPT.compare_with_stock(&decode(input)));
