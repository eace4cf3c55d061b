//! Any graph of values arrives as it was sent, through a channel and through a child isolate.
#![no_main]

use neap::Rights;
use neap_fuzz::{Datum, Script, is_rare, options};
use std::sync::LazyLock;

static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("messages.lua"), 300_000));

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [mode, recipe @ ..] = input else { return };
    let options = options().grant(Rights::ISOLATES | Rights::DEBUG).slice(1 << (mode % 16));
    SCRIPT.on_neap(if is_rare(input) { options.stress() } else { options }, &[Datum::Text(recipe.into())]);
});
