//! Seeded random programs, and seeded damage to their binary chunks.
//!
//! By default each test tries a few fixed seeds. `NEAP_RANDOM_SECONDS=600` tries new ones for that long, and
//! `NEAP_RANDOM_SEED=N` sets the first. A program that fails is kept in the target folder, whole and shrunk.

mod chunks;
mod damage;
mod generate;
mod shrink;
mod tiers;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const NEAP: &str = env!("CARGO_BIN_EXE_neap");
/// Ends a program that hangs.
const TIME_LIMIT_SECONDS: &str = "20";

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|text| text.parse().unwrap_or_else(|_| panic!("{name} must be a whole number")))
}

fn seeds(usual_count: u64) -> impl Iterator<Item = u64> {
    let deadline = setting("NEAP_RANDOM_SECONDS").map(|seconds| Instant::now() + Duration::from_secs(seconds));
    let first = setting("NEAP_RANDOM_SEED").unwrap_or_else(|| deadline.map_or(0, |_| fastrand::u32(..).into()));
    (first..).take_while(move |seed| deadline.map_or(seed - first < usual_count, |deadline| Instant::now() < deadline))
}

fn keep(name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::write(&path, contents).expect("the target folder can be written");
    path
}

struct Run {
    status: std::process::ExitStatus,
    stdout: String,
    stderr: String,
}

impl Run {
    fn of(interpreter: &str, flags: &[&str], program: impl AsRef<[u8]>) -> Run {
        let folder = tempfile::tempdir().expect("a temporary folder");
        std::fs::write(folder.path().join("program.lua"), program).expect("the folder can be written");
        let mut command = Command::new("timeout");
        command.args(["--signal=KILL", TIME_LIMIT_SECONDS, interpreter, "-E"]).args(flags).arg("program.lua");
        let output = command.current_dir(&folder).stdin(Stdio::null()).output().expect("the command starts");
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Run { status: output.status, stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// A figure from `--stats`.
    fn statistic(&self, name: &str) -> Option<u64> {
        self.stderr.lines().rev().find_map(|line| line.strip_prefix(name)?.trim().parse().ok())
    }
}
