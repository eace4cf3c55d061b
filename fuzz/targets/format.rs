//! `string.format` answers as stock Lua does, and what `%q` writes reads back.
#![no_main]

use neap_fuzz::{Script, decode};
use std::sync::LazyLock;

static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("format.lua"), 300_000));

libfuzzer_sys::fuzz_target!(|input: &[u8]| SCRIPT.compare_with_stock(&decode(input)));
