//! Finds out which limit a failed mapping ran into: the kernel says `ENOMEM` for all of them.
//!
//! Nothing here allocates, since that might fail too.

use std::fs::File;
use std::io::{self, Read};
use std::{error, fmt};

/// Why a stack or a fiber could not be made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum StackError {
    /// The process has as many mappings as `vm.max_map_count` allows, which is this many.
    Mappings(u64),
    /// The process would exceed `RLIMIT_AS`, which is this many bytes.
    AddressSpaceLimit(u64),
    /// The process would exceed `RLIMIT_DATA`, which is this many bytes.
    DataLimit(u64),
    /// Overcommit is off, and the system has promised all of its memory.
    CommitLimit,
    /// Memory or address space has run out.
    Memory,
    /// No stack of this kind can have this many bytes.
    TooLarge(usize),
    /// The system refused for another reason, with this error number.
    System(i32),
}

/// A failed call may have needed two more mappings, and other threads may have freed a few since.
const MAPPING_SLACK: u64 = 16;

impl StackError {
    /// Explains the system call that has just failed to provide `bytes` more of address space.
    #[cold]
    pub(super) fn last(bytes: usize) -> StackError {
        let number = io::Error::last_os_error().raw_os_error().unwrap_or(0);
        if number != libc::ENOMEM {
            return StackError::System(number);
        }
        if let Some(most) = number_in("/proc/sys/vm/max_map_count", 0)
            && count_lines("/proc/self/maps").is_some_and(|mappings| mappings + MAPPING_SLACK >= most)
        {
            return StackError::Mappings(most);
        }
        let exceeded = |resource, field| {
            let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
            // SAFETY: this only fills in `limit`.
            unsafe { libc::getrlimit(resource, &mut limit) };
            let used = number_in("/proc/self/statm", field).map(|pages| pages * super::memory::page_size() as u64);
            let over = used.is_none_or(|used| used + bytes as u64 > limit.rlim_cur);
            (limit.rlim_cur != libc::RLIM_INFINITY && over).then_some(limit.rlim_cur)
        };
        if let Some(limit) = exceeded(libc::RLIMIT_AS, 0) {
            StackError::AddressSpaceLimit(limit)
        } else if let Some(limit) = exceeded(libc::RLIMIT_DATA, 5) {
            StackError::DataLimit(limit)
        } else if number_in("/proc/sys/vm/overcommit_memory", 0) == Some(2) {
            StackError::CommitLimit
        } else {
            StackError::Memory
        }
    }
}

fn number_in(path: &str, field: usize) -> Option<u64> {
    let mut buffer = [0; 256];
    let length = File::open(path).ok()?.read(&mut buffer).ok()?;
    str::from_utf8(&buffer[..length]).ok()?.split_whitespace().nth(field)?.parse().ok()
}

fn count_lines(path: &str) -> Option<u64> {
    let (mut file, mut buffer, mut lines) = (File::open(path).ok()?, [0; 1024], 0);
    while let length @ 1.. = file.read(&mut buffer).ok()? {
        lines += buffer[..length].iter().filter(|&&byte| byte == b'\n').count() as u64;
    }
    Some(lines)
}

impl fmt::Display for StackError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("cannot make a fiber's stack: ")?;
        match *self {
            StackError::Mappings(most) => write!(out, "the process has reached vm.max_map_count ({most} mappings)"),
            StackError::AddressSpaceLimit(bytes) => write!(out, "the process has reached RLIMIT_AS ({bytes} bytes)"),
            StackError::DataLimit(bytes) => write!(out, "the process has reached RLIMIT_DATA ({bytes} bytes)"),
            StackError::CommitLimit => write!(out, "the system has reached CommitLimit, as vm.overcommit_memory is 2"),
            StackError::Memory => write!(out, "out of memory or address space"),
            StackError::TooLarge(bytes) => write!(out, "a size of {bytes} bytes is too large"),
            StackError::System(number) => write!(out, "{}", io::Error::from_raw_os_error(number)),
        }
    }
}

impl error::Error for StackError {}

impl From<StackError> for io::Error {
    fn from(error: StackError) -> io::Error {
        let kind = match error {
            StackError::TooLarge(_) => io::ErrorKind::InvalidInput,
            StackError::System(number) => io::Error::from_raw_os_error(number).kind(),
            _ => io::ErrorKind::OutOfMemory,
        };
        io::Error::new(kind, error)
    }
}
