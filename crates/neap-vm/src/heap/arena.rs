//! The memory of a heap that has outgrown its first pages: chunks from the system, cut into runs, lowest address first.
//!
//! A general allocator lost here. It keeps apart the free blocks of each size, which doubles a heap whose tables grow,
//! and it gives memory back to the system in one long call, or never.

use super::mapping::{self, Mapping};
use parking_lot::Mutex;
use std::ops::Range;
use std::ptr::NonNull;

const UNIT: usize = 256;
/// One word of a chunk's bitmap. Memory goes back to the system in these.
pub const BAND: usize = 64 * UNIT;
const CHUNK_BYTES: usize = 8 << 20;
/// One is lost to alignment.
const BANDS: usize = CHUNK_BYTES / BAND - 1;
const UNITS: usize = 64 * BANDS;

/// A chunk that holds this many bands gets more a few at a time, which takes a third less time than a fault on each page.
const GROWS_IN_STRIDES_FROM: usize = (512 << 10) / BAND;
const STRIDE: usize = (64 << 10) / BAND;

/// Chunks of heaps that have been dropped, so that an isolate for each request takes no page faults.
static RETIRED: Mutex<Vec<Chunk>> = Mutex::new(Vec::new());
const MAX_RETIRED: usize = 8;
const MAX_RETIRED_BANDS: usize = (2 << 20) / BAND;

struct Chunk {
    mapping: Mapping,
    first: usize,
    /// Where the search starts, for each magnitude of run. Earlier ones have failed below it.
    cursors: [u16; 16],
    /// A bit for each unit.
    taken: Box<[u64; BANDS]>,
    is_resident: Box<[bool; BANDS]>,
    resident_bands: usize,
    /// Resident, with nothing taken.
    idle_bands: usize,
}

// SAFETY: it owns its mapping.
unsafe impl Send for Chunk {}

/// Each word that holds some of these units, with their bits.
fn words(units: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    (units.start / 64..units.end.div_ceil(64)).map(move |word| {
        let (low, high) = (units.start.saturating_sub(64 * word), (64 * word + 64).saturating_sub(units.end));
        (word, u64::MAX << low & u64::MAX >> high)
    })
}

impl Chunk {
    fn new() -> Option<Chunk> {
        let retired = RETIRED.lock().pop();
        retired.or_else(|| {
            let mapping = Mapping::try_new(CHUNK_BYTES)?;
            Some(Chunk {
                mapping,
                first: (mapping.start.as_ptr() as usize).next_multiple_of(BAND),
                cursors: [0; 16],
                taken: Box::new([0; BANDS]),
                is_resident: Box::new([false; BANDS]),
                resident_bands: 0,
                idle_bands: 0,
            })
        })
    }

    fn first_free(&self, from: usize) -> Option<usize> {
        let mut free = words(from.min(UNITS)..UNITS).map(|(word, bits)| (word, !self.taken[word] & bits));
        free.find(|(_, bits)| *bits != 0).map(|(word, bits)| 64 * word + bits.trailing_zeros() as usize)
    }

    /// A unit among these that is taken.
    fn obstacle(&self, units: Range<usize>) -> Option<usize> {
        let (word, bits) = words(units).map(|(word, bits)| (word, self.taken[word] & bits)).find(|(_, b)| *b != 0)?;
        Some(64 * word + bits.ilog2() as usize)
    }

    #[inline]
    fn take(&mut self, count: usize, alignment: usize) -> Option<usize> {
        let magnitude = count.ilog2() as usize;
        let mut from = usize::from(std::mem::replace(&mut self.cursors[magnitude], UNITS as u16));
        loop {
            let start = (self.first_free(from)? + alignment - 1) & !(alignment - 1);
            if start + count > UNITS {
                return None;
            }
            if let Some(taken) = self.obstacle(start..start + count) {
                from = taken + 1;
                continue;
            }
            self.cursors[magnitude] = (start + count) as u16;
            self.occupy(start..start + count);
            return Some(self.first + start * UNIT);
        }
    }

    fn occupy(&mut self, units: Range<usize>) {
        // A longer run may be a buffer that is never filled.
        if !self.is_resident[(units.end - 1) / 64] && units.len() <= 64 * STRIDE {
            self.stride_from((units.end - 1) / 64);
        }
        for (band, bits) in words(units) {
            let was_resident = std::mem::replace(&mut self.is_resident[band], true);
            self.resident_bands += usize::from(!was_resident);
            self.idle_bands -= usize::from(was_resident && self.taken[band] == 0);
            self.taken[band] |= bits;
        }
    }

    #[cold]
    fn stride_from(&mut self, first: usize) {
        if self.resident_bands >= GROWS_IN_STRIDES_FROM {
            let count = self.is_resident[first..].iter().take(STRIDE).take_while(|is_resident| !**is_resident).count();
            mapping::make_resident(self.first + first * BAND, count * BAND);
            self.is_resident[first..][..count].fill(true);
            (self.resident_bands, self.idle_bands) = (self.resident_bands + count, self.idle_bands + count);
        }
    }

    fn vacate(&mut self, units: Range<usize>) {
        for (magnitude, cursor) in self.cursors.iter_mut().enumerate() {
            // The run may join a free one before it, which was too short.
            *cursor = (*cursor).min((units.start as u16).saturating_sub(u16::MAX >> (15 - magnitude)));
        }
        for (band, bits) in words(units) {
            debug_assert!(self.taken[band] & bits == bits, "a run is given back twice");
            self.taken[band] &= !bits;
            self.idle_bands += usize::from(self.taken[band] == 0);
        }
    }

    fn units(&self, address: usize, bytes: usize) -> Range<usize> {
        let start = (address - self.first) / UNIT;
        start..start + bytes.div_ceil(UNIT)
    }

    /// Gives the system the last run of idle bands, or `most` of it, and tells how many that was.
    fn trim(&mut self, most: usize) -> usize {
        let is_idle = |band: &usize| self.is_resident[*band] && self.taken[*band] == 0;
        let end = (0..BANDS).rfind(is_idle).map_or(0, |last| last + 1);
        let count = (0..end).rev().take(most).take_while(is_idle).count();
        // SAFETY: no run lies there.
        unsafe { mapping::drop_contents(self.first + (end - count) * BAND, count * BAND) };
        self.is_resident[end - count..end].fill(false);
        (self.resident_bands, self.idle_bands) = (self.resident_bands - count, self.idle_bands - count);
        count
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        // SAFETY: a chunk is dropped when it is empty, or with its heap.
        unsafe { self.mapping.release(usize::MAX) };
    }
}

#[derive(Default)]
pub struct Arena {
    /// From the highest address down, which is the order in which the system tends to give them.
    chunks: Vec<Chunk>,
}

impl Arena {
    pub fn is_begun(&self) -> bool {
        !self.chunks.is_empty()
    }

    /// `bytes` is at most half a chunk. `alignment` is a power of two, up to [`BAND`]. `None` if the system refuses.
    pub fn take(&mut self, bytes: usize, alignment: usize) -> Option<NonNull<u8>> {
        let (count, alignment) = (bytes.div_ceil(UNIT), alignment.div_ceil(UNIT));
        let has_room = |chunk: &&mut Chunk| usize::from(chunk.cursors[count.ilog2() as usize]) < UNITS;
        let found = self.chunks.iter_mut().filter(has_room).find_map(|chunk| chunk.take(count, alignment));
        NonNull::new(found.or_else(|| self.add_chunk()?.take(count, alignment))? as *mut u8)
    }

    #[cold]
    fn add_chunk(&mut self) -> Option<&mut Chunk> {
        let chunk = Chunk::new()?;
        let index = self.index_for(chunk.first);
        self.chunks.insert(index, chunk);
        self.chunks.get_mut(index)
    }

    fn index_for(&self, address: usize) -> usize {
        self.chunks.partition_point(|chunk| chunk.first > address)
    }

    fn chunk_of(&mut self, address: usize) -> Option<&mut Chunk> {
        let index = self.index_for(address);
        self.chunks.get_mut(index).filter(|chunk| address - chunk.first < UNITS * UNIT)
    }

    /// False if the block is from elsewhere.
    ///
    /// # Safety
    /// The block has this size, and is not used again.
    pub unsafe fn give(&mut self, block: *mut u8, bytes: usize) -> bool {
        self.chunk_of(block as usize).map(|chunk| chunk.vacate(chunk.units(block as usize, bytes))).is_some()
    }

    /// Lengthens a run where it lies, if it can.
    pub fn extend(&mut self, block: *mut u8, old: usize, new: usize) -> bool {
        let Some(chunk) = self.chunk_of(block as usize) else { return false };
        let more = chunk.units(block as usize, old).end..chunk.units(block as usize, new).end;
        let fits = more.start < more.end && more.end <= UNITS && chunk.obstacle(more.clone()).is_none();
        if fits {
            chunk.occupy(more);
        }
        fits
    }

    /// Gives the system up to `most` bytes if more than `kept` are resident, and tells how many.
    pub fn trim(&mut self, kept: usize, most: usize) -> Option<usize> {
        if self.chunks.iter().map(|chunk| chunk.resident_bands).sum::<usize>() <= kept / BAND {
            return None;
        }
        let index = self.chunks.iter().rposition(|chunk| chunk.idle_bands > 0)?;
        let bands = self.chunks[index].trim(most / BAND);
        if self.chunks[index].resident_bands == 0 {
            self.chunks.remove(index);
        }
        Some(bands * BAND)
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        if let Some(mut chunk) = self.chunks.pop_if(|chunk| chunk.resident_bands <= MAX_RETIRED_BANDS) {
            chunk.taken.fill(0);
            (chunk.cursors, chunk.idle_bands) = ([0; 16], chunk.resident_bands);
            if let Some(mut retired) = Some(RETIRED.lock()).filter(|retired| retired.len() < MAX_RETIRED) {
                retired.push(chunk);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_keep_their_contents_and_all_come_back() {
        let (mut arena, mut runs, mut seed) = (Arena::default(), Vec::<(*mut u8, usize, u8)>::new(), 1u64);
        let mut below = |limit: usize| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (seed >> 33) as usize % limit
        };
        // SAFETY: each run is touched only within its size, and only until it is given back.
        unsafe {
            let check_and_give = |arena: &mut Arena, (run, bytes, fill): (*mut u8, usize, u8)| {
                assert!((0..bytes).step_by(UNIT).chain([bytes - 1]).all(|offset| *run.add(offset) == fill));
                assert!(arena.give(run, bytes));
            };
            for turn in 0..4000 {
                let (magnitude, alignment) = (6 + below(14), 1 << below(15));
                let mut bytes = 1 + below(1 << magnitude);
                let run = arena.take(bytes, alignment).unwrap().as_ptr();
                assert!((run as usize).is_multiple_of(alignment));
                if below(4) == 0 && arena.extend(run, bytes, 2 * bytes) {
                    bytes *= 2;
                }
                run.write_bytes(turn as u8 | 1, bytes);
                runs.push((run, bytes, turn as u8 | 1));
                if runs.len() > 400 {
                    check_and_give(&mut arena, runs.swap_remove(below(400)));
                    arena.trim(0, 4 * BAND);
                }
            }
            assert!((2..8).contains(&arena.chunks.len()), "{} chunks", arena.chunks.len());
            assert!(!arena.give(&mut 0, 1));
            runs.into_iter().for_each(|run| check_and_give(&mut arena, run));
        }
        while arena.trim(0, usize::MAX).is_some() {}
        assert!(!arena.is_begun());
    }
}
