//! `math.random`: xoshiro256**, seeded and scaled so that a seed gives the numbers that it gives in stock Lua.

use neap_vm::api::{Call, Flow, Result};
use std::hash::{BuildHasher, RandomState};

/// Outputs that are dropped after seeding, so that close seeds give unrelated numbers.
const WARMUP: usize = 16;

struct Generator([u64; 4]);

impl Default for Generator {
    fn default() -> Generator {
        Generator::new(unpredictable_seed())
    }
}

fn unpredictable_seed() -> [i64; 2] {
    let hasher = RandomState::new();
    [0, 1].map(|word| hasher.hash_one(word) as i64)
}

impl Generator {
    fn new([first, second]: [i64; 2]) -> Generator {
        let mut generator = Generator([first as u64, 0xff, second as u64, 0]);
        for _ in 0..WARMUP {
            generator.next();
        }
        generator
    }

    #[inline(always)]
    fn next(&mut self) -> u64 {
        let [a, b, c, d] = self.0;
        self.0 = [a ^ b ^ d, a ^ b ^ c, a ^ c ^ (b << 17), (b ^ d).rotate_left(45)];
        b.wrapping_mul(5).rotate_left(7).wrapping_mul(9)
    }

    /// From 0 to `most`, without bias.
    #[inline(always)]
    fn up_to(&mut self, most: u64) -> u64 {
        let mask = u64::MAX.unbounded_shr(most.leading_zeros());
        loop {
            let candidate = self.next() & mask;
            if candidate <= most {
                return candidate;
            }
        }
    }
}

/// Does what `math.randomseed` does with the isolate's seed, if it has one.
pub fn seed(call: &mut Call<'_>) {
    if let Some(seed) = call.seed() {
        *call.state() = Generator::new([seed as i64, 0]);
    }
}

#[inline(always)]
pub fn random(call: &mut Call<'_>) -> Result<Flow> {
    let (low, high) = match call.len() {
        0 => {
            let fraction = (call.state::<Generator>().next() >> 11) as f64 / (1u64 << 53) as f64;
            return call.ret(fraction);
        }
        1 => (1, call.check_integer(0)?),
        2 => (call.check_integer(0)?, call.check_integer(1)?),
        _ => return Err(call.error("wrong number of arguments")),
    };
    let number = if low <= high {
        low.wrapping_add_unsigned(call.state::<Generator>().up_to(high.abs_diff(low)))
    } else if high == 0 && call.len() == 1 {
        call.state::<Generator>().next() as i64
    } else {
        return Err(call.argument_error(0, "interval is empty"));
    };
    call.ret(number)
}

pub fn randomseed(call: &mut Call<'_>) -> Result<Flow> {
    let seed = if call.is_empty() {
        unpredictable_seed()
    } else {
        [call.check_integer(0)?, call.optional(1, Call::check_integer)?.unwrap_or(0)]
    };
    *call.state() = Generator::new(seed);
    call.ret_all(seed.map(Into::into))
}
