//! Strings. Short ones are interned, so they are equal only if they are the same object.

use crate::Commons;
use crate::excerpt::Form;
use crate::heap::{Gc, Header, Heap, Kind, Shards};
use foldhash::fast::RandomState;
use neap_compiler::bytecode::MAX_SHORT_STRING;
use std::cell::Cell;
use std::hash::{BuildHasher, Hasher};
use std::sync::LazyLock;

/// The longest string. Asking for more is a memory error, before anything is allocated.
pub const MAX_STRING: usize = (1 << 31) - 1;

const RECENT: usize = 1024;

/// Random, so that no script can choose keys that collide.
static SEED: LazyLock<RandomState> = LazyLock::new(RandomState::default);

/// The bytes follow, and then a NUL, unless `form` says otherwise.
#[repr(C)]
pub struct Str {
    header: Header,
    /// For the name of a metamethod, its [`Event::bit`].
    pub event_bit: Cell<u8>,
    pub form: Cell<Form>,
    /// Zero in a long string that has not been a key yet.
    pub hash: Cell<u32>,
    pub len: usize,
}

impl Str {
    #[inline(always)]
    pub fn new(len: usize, hash: u32) -> Str {
        Str {
            header: Header::new(Kind::String),
            event_bit: Cell::new(0),
            form: Cell::new(Form::Plain),
            hash: Cell::new(hash),
            len,
        }
    }
}

impl Gc<Str> {
    /// The bytes live as long as the string, which H1 keeps until the caller returns to the driver.
    #[inline(always)]
    pub fn bytes<'s>(self) -> &'s [u8] {
        // SAFETY: `len` bytes were written there, and they never change.
        unsafe { std::slice::from_raw_parts(self.start(), self.len) }
    }

    #[inline(always)]
    pub fn is_short(self) -> bool {
        self.len <= MAX_SHORT_STRING
    }

    #[inline(always)]
    pub fn equals(self, other: Gc<Str>) -> bool {
        self == other || !self.is_short() && self.bytes() == other.bytes()
    }

    /// Up to 16 bytes, two reads that overlap beat a call of memcmp.
    #[inline(always)]
    pub fn has_bytes(self, other: &[u8]) -> bool {
        #[inline(always)]
        fn have_same_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
            a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
        }
        let bytes = self.bytes();
        match bytes.len() {
            len if len != other.len() => false,
            0..2 => have_same_ends::<1>(bytes, other),
            2..4 => have_same_ends::<2>(bytes, other),
            4..8 => have_same_ends::<4>(bytes, other),
            8..=16 => have_same_ends::<8>(bytes, other),
            _ => bytes == other,
        }
    }

    #[inline(always)]
    pub fn key_hash(self) -> u32 {
        if !self.is_short() && self.hash.get() == 0 {
            self.hash_long();
        }
        self.hash.get()
    }

    #[cold]
    fn hash_long(self) {
        self.hash.set(SEED.hash_one(self.bytes()) as u32 | 1 << 31);
    }

    #[inline(always)]
    pub fn size(self) -> usize {
        (size_of::<Str>() + self.trailing_bytes()).next_multiple_of(16)
    }
}

/// A short text as pieces of `N` bytes that cover it and may overlap, so that no branch depends on its length. They lie
/// side by side in wide integers, which stay in registers.
#[derive(Clone, Copy, PartialEq)]
struct Pieces<const N: usize, const WORDS: usize> {
    words: [u128; WORDS],
    len: usize,
}

const _: () = assert!(MAX_SHORT_STRING <= 3 * size_of::<u128>());

impl<const N: usize, const WORDS: usize> Pieces<N, WORDS> {
    const PER_WORD: usize = if N <= 4 { 4 } else { 1 };

    /// For each piece: its word, its shift there, and where it starts in the text.
    #[inline(always)]
    fn places(len: usize) -> impl Iterator<Item = (usize, usize, usize)> {
        let place =
            move |index: usize| (index / Self::PER_WORD, index % Self::PER_WORD * 8 * N, (index * N).min(len - N));
        (0..WORDS * Self::PER_WORD).map(place)
    }

    /// It has at least `N` bytes, and no more than the pieces cover.
    #[inline(always)]
    fn of(bytes: &[u8]) -> Self {
        let mut words = [0; WORDS];
        for (word, shift, start) in Self::places(bytes.len()) {
            let mut piece = [0; size_of::<u128>()];
            piece[..N].copy_from_slice(&bytes[start..start + N]);
            words[word] |= u128::from_le_bytes(piece) << shift;
        }
        Pieces { words, len: bytes.len() }
    }

    #[inline(always)]
    fn hash(&self, seed: &RandomState) -> u32 {
        let mut hasher = seed.build_hasher();
        self.words.iter().for_each(|word| hasher.write_u128(*word));
        (hasher.finish() as u32).wrapping_add((self.len as u32).wrapping_mul(0x9e37_79b9))
    }

    #[inline(always)]
    fn are_of(&self, string: Gc<Str>) -> bool {
        // SAFETY: a string this short is never an excerpt.
        string.len == self.len && Self::of(unsafe { std::slice::from_raw_parts(string.trailing(), self.len) }) == *self
    }

    /// # Safety
    /// There must be room for the text.
    #[inline(always)]
    unsafe fn write(&self, to: *mut u8) {
        for (word, shift, start) in Self::places(self.len) {
            // SAFETY: the caller's duty.
            unsafe { to.add(start).copy_from_nonoverlapping((self.words[word] >> shift).to_le_bytes().as_ptr(), N) };
        }
    }
}

/// The table takes its bucket from the low bits and its tag from the high ones.
#[inline(always)]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

#[inline(always)]
pub fn hash_of(string: &Gc<Str>) -> u64 {
    widen(string.hash.get())
}

/// A string of one byte, in a cell of its own size.
#[repr(C, align(16))]
pub struct SingleByte(Str, [u8; 16]);

// SAFETY: they are immortal, so nothing writes them (M1).
unsafe impl Sync for SingleByte {}

/// Scripts take text apart one byte at a time. So these are in no table, and need neither hashing nor allocating.
static SINGLE_BYTES: LazyLock<[SingleByte; 256]> = LazyLock::new(|| {
    std::array::from_fn(|byte| {
        let string = Str::new(1, Pieces::<1, 1>::of(&[byte as u8]).hash(&SEED));
        string.header.make_immortal();
        SingleByte(string, (byte as u128).to_le_bytes())
    })
});

#[inline(always)]
pub fn single_byte_string(byte: u8) -> Gc<Str> {
    // SAFETY: it is laid out as a string in the heap is.
    unsafe { Gc::from_address(&raw const SINGLE_BYTES[usize::from(byte)] as usize) }
}

pub struct Strings {
    pub commons: &'static Commons,
    seed: RandomState,
    /// Weak: the sweep takes strings out.
    interned: Shards<Gc<Str>>,
    /// Those that were last found in a table, by hash. Weak too, and empty until it has been missed often.
    recent: Vec<Option<Gc<Str>>>,
    early_finds: usize,
}

impl Strings {
    pub fn new(commons: &'static Commons) -> Strings {
        Strings { commons, seed: SEED.clone(), interned: Shards::default(), recent: Vec::new(), early_finds: 0 }
    }

    pub fn interned(&self) -> impl Iterator<Item = Gc<Str>> {
        self.interned.iter().copied()
    }

    #[inline]
    pub fn key_seed(&self) -> u64 {
        self.seed.hash_one(0u8)
    }

    #[inline(always)]
    fn recent(&mut self, hash: u32) -> Option<&mut Option<Gc<Str>>> {
        self.recent.get_mut(hash as usize % RECENT)
    }

    #[inline(always)]
    fn note_found(&mut self, string: Gc<Str>) {
        if let Some(place) = self.recent(string.hash.get()) {
            return *place = Some(string);
        }
        self.early_finds += 1;
        if self.early_finds == 4 * RECENT {
            self.recent = vec![None; RECENT];
        }
    }

    #[inline]
    pub fn forget(&mut self, string: Gc<Str>) {
        if string.is_short() {
            self.recent(string.hash.get()).and_then(|place| place.take_if(|recent| *recent == string));
            self.interned.remove(hash_of(&string), |other| *other == string, hash_of);
        }
    }
}

impl Heap {
    #[inline]
    pub fn string(&mut self, bytes: &[u8]) -> Gc<Str> {
        match *bytes {
            [byte] => single_byte_string(byte),
            _ if bytes.len() <= MAX_SHORT_STRING => self.intern(bytes),
            _ => self.new_string(bytes.len(), [bytes]),
        }
    }

    /// The parts, joined. They must add up to `len` bytes.
    #[inline]
    pub fn join<'p>(&mut self, len: usize, parts: impl IntoIterator<Item = &'p [u8]>) -> Gc<Str> {
        if len > MAX_SHORT_STRING {
            return self.new_string(len, parts);
        }
        let (mut buffer, mut filled) = ([0; MAX_SHORT_STRING], 0);
        for part in parts {
            buffer[filled..filled + part.len()].copy_from_slice(part);
            filled += part.len();
        }
        self.string(&buffer[..len])
    }

    /// Branches on the length once, since that is hard to predict.
    #[inline(always)]
    fn intern(&mut self, bytes: &[u8]) -> Gc<Str> {
        match bytes.len() {
            4..=16 => self.intern_in_pieces::<4, 1>(bytes),
            1..4 => self.intern_in_pieces::<1, 1>(bytes),
            0 => self.intern_in_pieces::<0, 1>(bytes),
            _ => self.intern_in_pieces::<16, 3>(bytes),
        }
    }

    #[inline(never)]
    fn intern_in_pieces<const N: usize, const WORDS: usize>(&mut self, bytes: &[u8]) -> Gc<Str> {
        let pieces = Pieces::<N, WORDS>::of(bytes);
        let hash = pieces.hash(&self.strings.seed);
        let is_it = |string: &Gc<Str>| string.hash.get() == hash && pieces.are_of(*string);
        if let Some(&mut Some(recent)) = self.strings.recent(hash)
            && is_it(&recent)
        {
            self.keep(recent);
            return recent;
        }
        let Strings { interned, commons, .. } = &self.strings;
        let found = interned.find(widen(hash), is_it).or_else(|| commons.strings.find(widen(hash), is_it));
        if let Some(&found) = found {
            self.strings.note_found(found);
            self.keep(found);
            return found;
        }
        let string = self.allocate(Str::new(bytes.len(), hash), bytes.len() + 1);
        // SAFETY: there is room for the bytes and the NUL.
        unsafe {
            pieces.write(string.trailing());
            string.trailing::<u8>().add(bytes.len()).write(0);
        }
        self.strings.interned.insert(widen(hash), string, hash_of);
        string
    }

    #[inline(always)]
    fn new_string<'p>(&mut self, len: usize, parts: impl IntoIterator<Item = &'p [u8]>) -> Gc<Str> {
        let string = self.allocate(Str::new(len, 0), len + 1);
        let (bytes, mut filled) = (string.trailing::<u8>(), 0);
        for part in parts {
            assert!(part.len() <= len - filled, "the parts are longer than the string");
            // SAFETY: just checked, and the new string overlaps nothing.
            unsafe { bytes.add(filled).copy_from_nonoverlapping(part.as_ptr(), part.len()) };
            filled += part.len();
        }
        assert!(filled == len, "the parts are shorter than the string");
        // SAFETY: one more byte was allocated for this.
        unsafe { bytes.add(len).write(0) };
        string
    }
}
