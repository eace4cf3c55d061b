//! Every call to the system that can block. Nothing here buffers, or knows of Lua.

use crate::host::Patience;
use std::ffi::{CString, OsStr};
use std::fs::{self, File, OpenOptions};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, IsTerminal, Seek, SeekFrom, Write};
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;

pub const SHELL: &str = "/bin/sh";
const TEMPORARY_FOLDER: &str = "/tmp";
/// What a pipe that keeps up is given before the rest goes to the pool.
const MAX_WRITTEN_AT_ONCE: usize = 256 << 10;

/// How a file is opened.
#[derive(Clone, Copy, PartialEq)]
pub struct Mode {
    pub reads: bool,
    pub writes: bool,
    pub appends: bool,
    pub truncates: bool,
}

impl Mode {
    pub const READ: Mode = Mode { reads: true, writes: false, appends: false, truncates: false };
    pub const WRITE: Mode = Mode { reads: false, writes: true, appends: false, truncates: true };
    pub const APPEND: Mode = Mode { appends: true, truncates: false, ..Mode::WRITE };

    pub fn for_update(self) -> Mode {
        Mode { reads: true, writes: true, ..self }
    }
}

enum Resource {
    /// Belongs to the process, so it is never closed.
    Standard(ManuallyDrop<File>),
    File(File),
}

pub struct Backend {
    resource: Resource,
    pub mode: Mode,
    is_on_disk: OnceLock<bool>,
    /// Of a terminal.
    is_slave: OnceLock<bool>,
}

/// As C reads it: up to the first NUL.
pub fn system_text(bytes: &[u8]) -> &OsStr {
    OsStr::from_bytes(&bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())])
}

fn shell(command: &[u8]) -> Command {
    let mut shell = Command::new(SHELL);
    shell.arg0("sh").arg("-c").arg(system_text(command));
    shell
}

pub fn execute(command: &[u8]) -> io::Result<Child> {
    shell(command).spawn()
}

/// Removes a file or an empty directory.
pub fn remove(path: &[u8]) -> io::Result<()> {
    let path = system_text(path);
    fs::remove_file(path).or_else(|error| match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir(path),
        _ => Err(error),
    })
}

/// Unlike opening it, this never waits for a pipe's writer or for a device.
pub fn is_readable(path: &[u8]) -> bool {
    // SAFETY: it only reads the path, which ends in a NUL.
    let ask = |path: CString| unsafe { libc::faccessat(libc::AT_FDCWD, path.as_ptr(), libc::R_OK, libc::AT_EACCESS) };
    CString::new(path).is_ok_and(|path| ask(path) == 0)
}

pub fn rename(from: &[u8], to: &[u8]) -> io::Result<()> {
    fs::rename(system_text(from), system_text(to))
}

/// A new, empty file that only this user can open.
pub fn create_temporary() -> io::Result<(String, File)> {
    loop {
        let path = format!("{TEMPORARY_FOLDER}/lua_{:08x}", RandomState::new().hash_one(()) as u32);
        match private_file().create_new(true).open(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            opened => return Ok((path, opened?)),
        }
    }
}

/// Twice as quick as creating and removing one, where the system can do it.
fn create_nameless() -> io::Result<File> {
    #[cfg(target_os = "linux")]
    return private_file().custom_flags(libc::O_TMPFILE).open(TEMPORARY_FOLDER);
    #[cfg(not(target_os = "linux"))]
    Err(ErrorKind::Unsupported.into())
}

fn private_file() -> OpenOptions {
    OpenOptions::new().read(true).write(true).mode(0o600).clone()
}

impl Backend {
    fn new(resource: Resource, mode: Mode) -> Backend {
        Backend { resource, mode, is_on_disk: OnceLock::new(), is_slave: OnceLock::new() }
    }

    pub fn standard(descriptor: RawFd, mode: Mode) -> Backend {
        // SAFETY: the standard descriptors belong to the whole process, and this file never closes its own.
        let file = ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor) });
        Backend::new(Resource::Standard(file), mode)
    }

    pub fn open(path: &[u8], mode: Mode) -> io::Result<Backend> {
        let mut options = OpenOptions::new();
        options.read(mode.reads).write(mode.writes).append(mode.appends).truncate(mode.truncates);
        let mut file = options.create(mode.appends || mode.truncates).open(system_text(path))?;
        if mode == Mode::APPEND {
            // Only so that `seek` tells the size. A pipe has no end to go to, and needs none.
            let _ = file.seek(SeekFrom::End(0));
        }
        Ok(Backend::new(Resource::File(file), mode))
    }

    /// A file with no name.
    pub fn temporary() -> io::Result<Backend> {
        let file = create_nameless().or_else(|_| {
            let (path, file) = create_temporary()?;
            fs::remove_file(path).map(|()| file)
        })?;
        Ok(Backend::new(Resource::File(file), Mode::WRITE.for_update()))
    }

    /// A pipe from a command's output, or to its input.
    pub fn spawn(command: &[u8], mode: Mode) -> io::Result<(Backend, Child)> {
        let mut shell = shell(command);
        let mut child = if mode.reads { shell.stdout(Stdio::piped()) } else { shell.stdin(Stdio::piped()) }.spawn()?;
        let pipe = child.stdout.take().map(OwnedFd::from).or_else(|| child.stdin.take().map(OwnedFd::from));
        Ok((Backend::new(Resource::File(pipe.expect("one end is piped").into()), mode), child))
    }

    pub fn file(&self) -> &File {
        match &self.resource {
            Resource::Standard(file) => file,
            Resource::File(file) => file,
        }
    }

    pub fn is_terminal(&self) -> bool {
        self.file().is_terminal()
    }

    /// Whether it waits only for a disk, and never for another program or a person.
    pub fn is_on_disk(&self) -> bool {
        *self.is_on_disk.get_or_init(|| self.file().metadata().is_ok_and(|metadata| metadata.is_file()))
    }

    /// Whether the isolate's thread sees a transfer through, however long that takes.
    pub fn may_block(&self, patience: Patience) -> bool {
        match patience {
            Patience::Endless => true,
            Patience::Signal | Patience::Disk => self.is_on_disk(),
            // Standard output and standard error are often one log, in which their order matters.
            Patience::None => matches!(self.resource, Resource::Standard(_)) && self.mode.writes && self.is_on_disk(),
        }
    }

    fn is_ready(&self, events: libc::c_short) -> bool {
        let mut question = libc::pollfd { fd: self.file().as_raw_fd(), events, revents: 0 };
        // SAFETY: it is given one `pollfd`.
        unsafe { libc::poll(&mut question, 1, 0) > 0 }
    }

    /// Appends up to `most` bytes, as soon as there are any, and tells how many. None come at the end. Gives `None` if
    /// that would take more patience.
    pub fn read(&self, buffer: &mut Vec<u8>, most: usize, patience: Patience) -> io::Result<Option<usize>> {
        let only_cached = match patience {
            Patience::Endless => return self.read_patiently(buffer, most).map(Some),
            Patience::Signal => false,
            _ if self.is_on_disk() => patience == Patience::None,
            _ if self.mode.reads && !self.is_ready(libc::POLLIN) => return Ok(None),
            _ => false,
        };
        match self.read_once(buffer, most, only_cached) {
            Err(error) if only_cached || error.kind() == ErrorKind::Interrupted => Ok(None),
            // Linux 5.9 and 5.10 may give nothing, rather than fail, when the data is not in the cache.
            Ok(0) if only_cached && self.is_before_end() => Ok(None),
            read => read.map(Some),
        }
    }

    fn is_before_end(&self) -> bool {
        let (position, metadata) = (self.file().stream_position(), self.file().metadata());
        position.is_ok_and(|position| metadata.is_ok_and(|metadata| position < metadata.len()))
    }

    pub fn read_patiently(&self, buffer: &mut Vec<u8>, most: usize) -> io::Result<usize> {
        loop {
            match self.read_once(buffer, most, false) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                read => return read,
            }
        }
    }

    fn read_once(&self, buffer: &mut Vec<u8>, most: usize, only_cached: bool) -> io::Result<usize> {
        read_into(self.file().as_raw_fd(), buffer, most, only_cached)
    }

    /// Writes as much as its patience allows, and tells how much.
    pub fn write_some(&self, bytes: &[u8], patience: Patience) -> io::Result<usize> {
        let write_once = |bytes| match self.file().write(bytes) {
            Err(error) if error.kind() == ErrorKind::Interrupted => Ok(0),
            written => written,
        };
        let written = if patience == Patience::Signal { write_once(bytes)? } else { 0 };
        if written == bytes.len() || self.may_block(patience) {
            return self.write(&bytes[written..]).map(|()| bytes.len());
        }
        // Whoever writes the rest meets any lasting error.
        Ok(written + if self.is_on_disk() { 0 } else { self.write_what_fits(&bytes[written..]) })
    }

    /// Waits for nobody, and stops at an error.
    pub fn write_what_fits(&self, bytes: &[u8]) -> usize {
        if let Some(mut terminal) = self.impatient_terminal() {
            return terminal.write(bytes).unwrap_or(0);
        }
        // A pipe with any room has room for this much.
        let (mut written, most) = (0, if self.is_on_disk() { bytes.len() } else { libc::PIPE_BUF });
        while written < bytes.len().min(MAX_WRITTEN_AT_ONCE) && self.is_ready(libc::POLLOUT) {
            let Ok(count @ 1..) = self.file().write(&bytes[written..bytes.len().min(written + most)]) else { break };
            written += count;
        }
        written
    }

    /// A terminal blocks unless it has room for all of a write. Other programs share its descriptor's flags, so it is
    /// opened again. That works for a pseudo-terminal's slave: `/dev/tty` or the master could give another terminal.
    fn impatient_terminal(&self) -> Option<File> {
        let path = || format!("/proc/self/fd/{}", self.file().as_raw_fd());
        let is_numbered = |device: PathBuf| device.starts_with("/dev/pts") && !device.ends_with("ptmx");
        let is_slave = || self.is_terminal() && fs::read_link(path()).is_ok_and(is_numbered);
        let path = (self.mode.writes && *self.is_slave.get_or_init(is_slave)).then(path)?;
        OpenOptions::new().write(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path).ok()
    }

    /// A network's disk or a quota may report a failed write only now.
    pub fn close(self) -> io::Result<()> {
        let Resource::File(file) = self.resource else { return Ok(()) };
        // SAFETY: the descriptor is the file's own, and is gone even if this fails.
        let failure = (unsafe { libc::close(file.into_raw_fd()) } != 0).then(io::Error::last_os_error);
        failure.filter(|error| error.kind() != ErrorKind::Interrupted).map_or(Ok(()), Err)
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<()> {
        self.file().write_all(bytes)
    }

    pub fn seek(&self, target: SeekFrom) -> io::Result<u64> {
        self.file().seek(target)
    }
}

/// One call to the system, which appends up to `most` bytes. With `only_cached` it fails rather than wait for a disk.
pub fn read_into(descriptor: RawFd, buffer: &mut Vec<u8>, most: usize, only_cached: bool) -> io::Result<usize> {
    buffer.try_reserve(most).map_err(|_| io::Error::from_raw_os_error(libc::ENOMEM))?;
    let room = libc::iovec { iov_base: buffer.spare_capacity_mut().as_mut_ptr().cast(), iov_len: most };
    let count = match only_cached {
        // SAFETY: it writes only into `room`, which has been reserved. `Read` would have that zeroed first.
        false => unsafe { libc::read(descriptor, room.iov_base, room.iov_len) },
        #[cfg(target_os = "linux")]
        // SAFETY: the same.
        true => unsafe { libc::preadv2(descriptor, &room, 1, -1, libc::RWF_NOWAIT) },
        #[cfg(not(target_os = "linux"))]
        true => return Err(ErrorKind::WouldBlock.into()),
    };
    let count = usize::try_from(count).map_err(|_| io::Error::last_os_error())?;
    // SAFETY: that many bytes of `room` have just been written.
    unsafe { buffer.set_len(buffer.len() + count) };
    Ok(count)
}
