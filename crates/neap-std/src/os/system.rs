//! What we take from the C library: its clocks, its calendar and time zones, and the environment.

use std::ffi::{CStr, c_int};

/// A date and a time of day, in C's terms.
#[derive(Clone, Copy)]
pub struct Date(libc::tm);

/// The longest text of one conversion.
pub const MAX_CONVERSION: usize = 250;

/// Processor time that the process has used, in seconds.
pub fn processor_time() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes only to `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &raw mut time) };
    (time.tv_sec * 1_000_000 + time.tv_nsec / 1000) as f64 / 1e6
}

/// Seconds since 1970.
pub fn now() -> i64 {
    // SAFETY: given no pointer, it writes nothing.
    unsafe { libc::time(std::ptr::null_mut()) }
}

/// Lends out the value of an environment variable. The standard library would lock and copy it.
pub fn with_variable<T>(name: &CStr, use_value: impl FnOnce(&[u8]) -> T) -> Option<T> {
    // SAFETY: the name ends in a NUL. Whoever changes the environment has promised that no other thread reads it.
    let value = unsafe { libc::getenv(name.as_ptr()) };
    // SAFETY: it is a C string, which by the same promise lasts while we use it.
    (!value.is_null()).then(|| use_value(unsafe { CStr::from_ptr(value) }.to_bytes()))
}

impl Date {
    pub fn blank() -> Date {
        // SAFETY: its fields are integers, and a pointer that may be null.
        Date(unsafe { std::mem::zeroed() })
    }

    /// `None` if the year does not fit.
    pub fn at(time: i64, is_utc: bool) -> Option<Date> {
        let (mut date, convert) = (Date::blank(), if is_utc { libc::gmtime_r } else { libc::localtime_r });
        // SAFETY: both read only `time` and write only `date`.
        let filled = unsafe { convert(&raw const time, &raw mut date.0) };
        (!filled.is_null()).then_some(date)
    }

    /// Year, month, day, hour, minute, second, day of the year and day of the week.
    pub fn parts(&mut self) -> [&mut c_int; 8] {
        let libc::tm { tm_year, tm_mon, tm_mday, tm_hour, tm_min, tm_sec, tm_yday, tm_wday, .. } = &mut self.0;
        [tm_year, tm_mon, tm_mday, tm_hour, tm_min, tm_sec, tm_yday, tm_wday]
    }

    pub fn is_summer_time(&self) -> Option<bool> {
        (self.0.tm_isdst >= 0).then_some(self.0.tm_isdst > 0)
    }

    pub fn set_summer_time(&mut self, is_summer_time: Option<bool>) {
        self.0.tm_isdst = is_summer_time.map_or(-1, c_int::from);
    }

    /// Takes it as local time, and brings each part into its range.
    pub fn normalise(&mut self) -> Option<i64> {
        // SAFETY: it touches only this date, and accepts any numbers in it.
        Some(unsafe { libc::mktime(&raw mut self.0) }).filter(|&time| time != -1)
    }

    /// `conversion` is what follows a `%`: one letter or two. The date must have come from [`Date::at`].
    pub fn convert<'b>(&self, conversion: &[u8], buffer: &'b mut [u8; MAX_CONVERSION]) -> &'b [u8] {
        let format = [b'%', conversion[0], conversion.get(1).copied().unwrap_or(0), 0];
        // SAFETY: the format ends in a NUL, it writes within the given size, and the zone's name is static or null.
        let len = unsafe { libc::strftime(buffer.as_mut_ptr().cast(), buffer.len(), format.as_ptr().cast(), &self.0) };
        &buffer[..len]
    }
}

// SAFETY: its one pointer is to a zone's name, which the C library keeps for good and never changes.
unsafe impl Send for Date {}
