//! Whatever the verifier accepts runs without a crash, on every tier. An input is a binary chunk, or source for one.
#![no_main]

#[path = "../../crates/neap-cli/tests/random/damage.rs"]
mod damage;

use neap::{Rights, Warmup};
use neap_fuzz::{Datum, Script, options};
use neap_vm::compiler::{Function, compile, dump, undump};
use std::sync::{Arc, LazyLock};

static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("dumps.lua"), 3_000));

fn read(input: &[u8]) -> Option<Function> {
    undump(input, b"=input").or_else(|_| compile(input, b"=input")).ok().map(Arc::unwrap_or_clone)
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(function) = read(input) else { return };
    let bytes = dump(&function, false);
    assert_eq!(dump(&undump(&bytes, b"=again").unwrap(), false), bytes);
    let may_stress = bytes.len().is_multiple_of(4);
    let (arguments, options) = ([Datum::Text(bytes)], options().grant(Rights::BINARY_CHUNKS).seed(1));
    // Stress makes a runaway recursion take minutes.
    let is_stressed = SCRIPT.on_neap(options.clone(), &arguments).is_some() && may_stress;
    let interpreted = is_stressed.then(|| options.clone());
    for options in
        interpreted.into_iter().chain([options.clone().jit(true).warmup(Warmup::Eager), options.jit(true).hasty()])
    {
        SCRIPT.on_neap(if is_stressed { options.stress() } else { options.slice(50) }, &arguments);
    }
});

// The verifier refuses nearly every change to the bytes, so most changes are made to the function.
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let changed = read(&data[..size]).filter(|_| random.u8(..4) > 0).map(|mut function| {
        let wanted = random.usize(1..=6);
        (0..200).filter(|_| damage::try_change(&mut random, &mut function)).take(wanted).count();
        dump(&function, false)
    });
    match changed.filter(|bytes| bytes.len() <= max_size) {
        Some(bytes) => {
            data[..bytes.len()].copy_from_slice(&bytes);
            bytes.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, max_size),
    }
});
