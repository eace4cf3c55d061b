//! Every call to the system that can block. Nothing here buffers, or knows of Lua.

use std::ffi::OsStr;
use std::fs::{self, File, OpenOptions};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, IsTerminal, Seek, SeekFrom, Write};
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};

pub const SHELL: &str = "/bin/sh";
const TEMPORARY_FOLDER: &str = "/tmp";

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
    Pipe(File, Child),
}

pub struct Backend {
    resource: Resource,
    pub mode: Mode,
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

pub fn execute(command: &[u8]) -> io::Result<ExitStatus> {
    shell(command).status()
}

/// Removes a file or an empty directory.
pub fn remove(path: &[u8]) -> io::Result<()> {
    let path = system_text(path);
    fs::remove_file(path).or_else(|error| match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir(path),
        _ => Err(error),
    })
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
    pub fn standard(descriptor: RawFd, mode: Mode) -> Backend {
        // SAFETY: the standard descriptors belong to the whole process, and this file never closes its own.
        let file = ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor) });
        Backend { resource: Resource::Standard(file), mode }
    }

    pub fn open(path: &[u8], mode: Mode) -> io::Result<Backend> {
        let mut options = OpenOptions::new();
        options.read(mode.reads).write(mode.writes).append(mode.appends).truncate(mode.truncates);
        let mut file = options.create(mode.appends || mode.truncates).open(system_text(path))?;
        if mode == Mode::APPEND {
            // Only so that `seek` tells the size. A pipe has no end to go to, and needs none.
            let _ = file.seek(SeekFrom::End(0));
        }
        Ok(Backend { resource: Resource::File(file), mode })
    }

    /// A file with no name.
    pub fn temporary() -> io::Result<Backend> {
        let file = create_nameless().or_else(|_| {
            let (path, file) = create_temporary()?;
            fs::remove_file(path).map(|()| file)
        })?;
        Ok(Backend { resource: Resource::File(file), mode: Mode::WRITE.for_update() })
    }

    /// A pipe from a command's output, or to its input.
    pub fn spawn(command: &[u8], mode: Mode) -> io::Result<Backend> {
        let mut shell = shell(command);
        let mut child = if mode.reads { shell.stdout(Stdio::piped()) } else { shell.stdin(Stdio::piped()) }.spawn()?;
        let pipe = child.stdout.take().map(OwnedFd::from).or_else(|| child.stdin.take().map(OwnedFd::from));
        Ok(Backend { resource: Resource::Pipe(pipe.expect("one end is piped").into(), child), mode })
    }

    fn file(&self) -> &File {
        match &self.resource {
            Resource::Standard(file) => file,
            Resource::File(file) | Resource::Pipe(file, _) => file,
        }
    }

    pub fn is_terminal(&self) -> bool {
        self.file().is_terminal()
    }

    /// Appends up to `most` bytes, as soon as there are any, and tells how many. None come at the end.
    pub fn read(&self, buffer: &mut Vec<u8>, most: usize) -> io::Result<usize> {
        buffer.try_reserve(most).map_err(|_| io::Error::from_raw_os_error(libc::ENOMEM))?;
        loop {
            let room = &mut buffer.spare_capacity_mut()[..most];
            // SAFETY: it writes only into `room`. `Read` would have that zeroed first, which slows big reads.
            let count = unsafe { libc::read(self.file().as_raw_fd(), room.as_mut_ptr().cast(), room.len()) };
            if let Ok(count) = usize::try_from(count) {
                // SAFETY: that many bytes of `room` have just been written.
                unsafe { buffer.set_len(buffer.len() + count) };
                return Ok(count);
            }
            let error = io::Error::last_os_error();
            if error.kind() != ErrorKind::Interrupted {
                return Err(error);
            }
        }
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<()> {
        self.file().write_all(bytes)
    }

    pub fn seek(&self, target: SeekFrom) -> io::Result<u64> {
        self.file().seek(target)
    }

    /// Waits for the command, if there is one.
    pub fn close(self) -> io::Result<Option<ExitStatus>> {
        let Resource::Pipe(pipe, mut child) = self.resource else { return Ok(None) };
        drop(pipe);
        child.wait().map(Some)
    }
}
