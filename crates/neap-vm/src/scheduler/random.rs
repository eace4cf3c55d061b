//! Choices that look random and repeat from run to run.

pub struct Random(fastrand::Rng);

impl Random {
    pub fn new(seed: u64) -> Random {
        Random(fastrand::Rng::with_seed(seed))
    }

    /// The same on every machine, whatever its word size.
    pub fn below(&mut self, bound: usize) -> usize {
        self.0.u64(..bound as u64) as usize
    }

    /// From 1 to `slice`. Each order of magnitude is as likely as the next, since races hide at all of them.
    pub fn slice(&mut self, slice: u64) -> u64 {
        let longest = slice >> self.0.u32(..=slice.ilog2());
        self.0.u64(1..=longest)
    }
}
