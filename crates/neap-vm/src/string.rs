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
        self.hash.set(hash_bytes(&SEED, self.bytes()) | 1 << 31);
    }

    #[inline(always)]
    pub fn size(self) -> usize {
        (size_of::<Str>() + self.trailing_bytes()).next_multiple_of(16)
    }
}

#[inline(always)]
fn hash_bytes(seed: &RandomState, bytes: &[u8]) -> u32 {
    let mut hasher = seed.build_hasher();
    hasher.write(bytes);
    hasher.finish() as u32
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
        let string = Str::new(1, hash_bytes(&SEED, &[byte as u8]));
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
}

impl Strings {
    pub fn new(commons: &'static Commons) -> Strings {
        Strings { commons, seed: SEED.clone(), interned: Shards::default() }
    }

    pub fn interned(&self) -> impl Iterator<Item = Gc<Str>> {
        self.interned.iter().copied()
    }

    pub fn key_seed(&self) -> u64 {
        self.seed.hash_one(0u8)
    }

    #[inline]
    pub fn forget(&mut self, string: Gc<Str>) {
        if string.is_short() {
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
            _ => self.new_string(bytes.len(), 0, [bytes]),
        }
    }

    /// The parts, joined. They must add up to `len` bytes.
    #[inline]
    pub fn join<'p>(&mut self, len: usize, parts: impl IntoIterator<Item = &'p [u8]>) -> Gc<Str> {
        if len > MAX_SHORT_STRING {
            return self.new_string(len, 0, parts);
        }
        let (mut buffer, mut filled) = ([0; MAX_SHORT_STRING], 0);
        for part in parts {
            buffer[filled..filled + part.len()].copy_from_slice(part);
            filled += part.len();
        }
        self.string(&buffer[..len])
    }

    fn intern(&mut self, bytes: &[u8]) -> Gc<Str> {
        let hash = hash_bytes(&self.strings.seed, bytes);
        if let Some(&found) = self.strings.interned.find(widen(hash), |string| string.has_bytes(bytes)) {
            self.keep(found);
            return found;
        }
        if let Some(&common) = self.strings.commons.strings.find(widen(hash), |string| string.has_bytes(bytes)) {
            return common;
        }
        let string = self.new_string(bytes.len(), hash, [bytes]);
        self.strings.interned.insert(widen(hash), string, hash_of);
        string
    }

    #[inline(always)]
    fn new_string<'p>(&mut self, len: usize, hash: u32, parts: impl IntoIterator<Item = &'p [u8]>) -> Gc<Str> {
        let string = self.allocate(Str::new(len, hash), len + 1);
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
