//! Lua strings, read in place.

use crate::root::Root;
use crate::shell::Loan;
use crate::{Error, IntoLua, Lua, Result, Value};
use std::fmt;
use std::ops::Deref;

/// Any bytes, which need not be UTF-8.
#[derive(Clone)]
pub struct String(pub(crate) Root);

/// A string's bytes. It keeps the isolate alive, but does not lock it.
pub struct BorrowedBytes<'a>(Bytes<'a>);

enum Bytes<'a> {
    InHeap {
        bytes: *const [u8],
        _string: &'a String,
        _loan: Loan,
    },
    /// From an isolate that is closing, which nothing can keep alive.
    Copied(Box<[u8]>),
}

// SAFETY: the bytes never change or move, and the other fields keep them alive.
unsafe impl Send for BorrowedBytes<'_> {}
// SAFETY: as above.
unsafe impl Sync for BorrowedBytes<'_> {}

/// The same, known to be UTF-8.
pub struct BorrowedStr<'a>(BorrowedBytes<'a>);

impl String {
    fn borrow(&self) -> Result<BorrowedBytes<'_>> {
        self.0.lua.enter(|entry| {
            let loan = entry.loan();
            Ok(BorrowedBytes(entry.with(|call| {
                let bytes = self.0.get(call).as_string().map_or(&[][..], |own| own.bytes());
                loan.map_or_else(|| Bytes::Copied(bytes.into()), |_loan| Bytes::InHeap { bytes, _string: self, _loan })
            })))
        })
    }

    /// Empty where [`String::to_str`] would find that the isolate cannot be used, as once it has been dropped.
    pub fn as_bytes(&self) -> BorrowedBytes<'_> {
        self.borrow().unwrap_or(BorrowedBytes(Bytes::Copied(Box::default())))
    }

    pub fn to_str(&self) -> Result<BorrowedStr<'_>> {
        let bytes = self.borrow()?;
        str::from_utf8(&bytes).map_err(|_| Error::from_lua_type("string", "&str", Some("invalid UTF-8")))?;
        Ok(BorrowedStr(bytes))
    }

    /// Shows bytes that are not UTF-8 as U+FFFD.
    pub fn display(&self) -> impl fmt::Display + use<> {
        self.to_string_lossy()
    }

    /// Converts to a string of these bytes.
    pub fn wrap(bytes: impl AsRef<[u8]>) -> impl IntoLua {
        crate::convert::Deferred(|lua: &Lua| lua.create_string(bytes).map(Value::String))
    }

    pub fn to_string_lossy(&self) -> std::string::String {
        crate::error::text(&self.as_bytes())
    }
}

impl Deref for BorrowedBytes<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &self.0 {
            // SAFETY: the string is rooted, and the loan keeps its heap.
            Bytes::InHeap { bytes, .. } => unsafe { &**bytes },
            Bytes::Copied(bytes) => bytes,
        }
    }
}

impl Deref for BorrowedStr<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        // SAFETY: `to_str` has checked the bytes.
        unsafe { str::from_utf8_unchecked(&self.0) }
    }
}

impl AsRef<[u8]> for BorrowedBytes<'_> {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl AsRef<str> for BorrowedStr<'_> {
    fn as_ref(&self) -> &str {
        self
    }
}

impl fmt::Display for BorrowedStr<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self)
    }
}

impl fmt::Debug for BorrowedStr<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&**self, formatter)
    }
}

impl<T: AsRef<str>> PartialEq<T> for BorrowedStr<'_> {
    fn eq(&self, other: &T) -> bool {
        **self == *other.as_ref()
    }
}

impl PartialEq for String {
    fn eq(&self, other: &String) -> bool {
        *self.as_bytes() == *other.as_bytes()
    }
}

impl<T: AsRef<[u8]> + ?Sized> PartialEq<T> for String {
    fn eq(&self, other: &T) -> bool {
        *self.as_bytes() == *other.as_ref()
    }
}

impl Eq for String {}

impl PartialOrd for String {
    fn partial_cmp(&self, other: &String) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for String {
    fn cmp(&self, other: &String) -> std::cmp::Ordering {
        self.as_bytes().cmp(&other.as_bytes())
    }
}

impl std::hash::Hash for String {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.as_bytes().hash(hasher);
    }
}

impl<T: AsRef<[u8]>> PartialEq<T> for BorrowedBytes<'_> {
    fn eq(&self, other: &T) -> bool {
        **self == *other.as_ref()
    }
}

impl fmt::Debug for BorrowedBytes<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&**self, formatter)
    }
}

impl fmt::Debug for String {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "\"{}\"", self.as_bytes().escape_ascii())
    }
}
