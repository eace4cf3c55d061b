//! `find`, `match`, `gmatch` and `gsub` answer as stock Lua does.
#![no_main]

use neap_fuzz::{Datum, Script, decode};
use std::sync::LazyLock;

/// Nothing can stop stock Lua's matcher, so it gets only what cannot take more steps than this.
const MAX_STOCK_STEPS: f64 = 2e7;

static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("patterns.lua"), 100_000));

/// The ways to share the subject among the pattern's repetitions, from each start.
fn most_steps(subject: &[u8], pattern: &[u8]) -> f64 {
    let count = |bytes: &[u8]| pattern.iter().filter(|byte| bytes.contains(byte)).count();
    let scans = pattern.windows(2).any(|pair| matches!(pair, [b'%', b'b' | b'1'..=b'9']));
    let choices = 1 + count(b"*+-") + usize::from(scans);
    let shares: f64 = (1..=choices).map(|choice| (subject.len() + choice) as f64 / choice as f64).product();
    shares * 2_f64.powi(count(b"?").min(4 * subject.len()) as i32) * pattern.len() as f64
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let arguments = decode(input);
    match &arguments[..] {
        [Datum::Text(subject), Datum::Text(pattern), ..] if most_steps(subject, pattern) > MAX_STOCK_STEPS => {
            SCRIPT.on_neap_with_pauses(&arguments);
        }
        _ => SCRIPT.compare_with_stock(&arguments),
    }
});
