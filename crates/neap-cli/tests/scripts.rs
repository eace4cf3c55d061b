//! Runs every script under `tests/scripts` through the command, on each tier and under each stress mode.
//!
//! A script says what it expects in its comments:
//!
//! | Comment | Meaning |
//! |---|---|
//! | `--> TEXT` | the next line of stdout |
//! | `-- fails: TEXT` | exit status 1, with TEXT on stderr |
//! | `-- flags: ...` | more flags for the command, which win over the mode's |
//! | `-- skip: stress` | leaves out the stress modes |
//! | `-- varies` | it observes the collector or a clock, so its reductions may differ between modes |
//! | `-- interleaves` | its reductions depend on the slice, though on nothing else |

use libtest_mimic::{Arguments, Failed, Trial};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output, Stdio};
use std::sync::{Arc, OnceLock};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/scripts");
const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");
/// Ends a script that hangs.
const TIME_LIMIT_SECONDS: &str = "60";

#[derive(Clone, Copy, PartialEq)]
struct Mode {
    jit: &'static str,
    /// Its name and its flag.
    stress: Option<(&'static str, &'static str)>,
}

/// Every other mode must spend the reductions that this one does.
const REFERENCE: Mode = Mode { jit: "off", stress: None };

fn modes() -> impl Iterator<Item = Mode> + Clone {
    let plain = ["off", "on", "eager", "hasty"].map(|jit| Mode { jit, stress: None });
    let stresses = [("collect", "--stress=collect"), ("stack", "--stress=stack"), ("slice", "--slice=1")];
    let stressed =
        stresses.into_iter().flat_map(|stress| ["off", "hasty"].map(|jit| Mode { jit, stress: Some(stress) }));
    plain.into_iter().chain(stressed).filter(|mode| cfg!(feature = "jit") || mode.jit == "off")
}

struct Script {
    path: PathBuf,
    source: String,
    reference: OnceLock<Output>,
}

impl Script {
    fn directive(&self, name: &str) -> Option<&str> {
        self.source.lines().find_map(|line| {
            let rest = line.strip_prefix("-- ")?.strip_prefix(name)?;
            rest.strip_prefix(':').or(rest.is_empty().then_some(rest)).map(str::trim)
        })
    }

    fn run(&self, mode: Mode) -> Output {
        Command::new("timeout")
            .args(["--signal=KILL", TIME_LIMIT_SECONDS, env!("CARGO_BIN_EXE_neap"), "-E", "--stats", "--jit", mode.jit])
            // Filling `arg` is charged, so every mode has as many words.
            .arg(mode.stress.map_or("--stats", |(_, flag)| flag))
            .args(self.directive("flags").unwrap_or_default().split_whitespace())
            .arg(self.path.file_name().expect("it is a file"))
            .current_dir(self.path.parent().expect("it is in a folder"))
            .stdin(Stdio::null())
            .output()
            .expect("the command starts")
    }

    fn reference(&self) -> &Output {
        self.reference.get_or_init(|| self.run(REFERENCE))
    }

    fn check(&self, mode: Mode) -> Result<(), Failed> {
        let output = if mode == REFERENCE { self.reference().clone() } else { self.run(mode) };
        let stderr = String::from_utf8_lossy(&output.stderr);
        let failure = self.directive("fails");
        if output.status.code() != Some(failure.is_some().into()) {
            return Err(format!("{}\n{stderr}", output.status).into());
        }
        if let Some(missing) = failure.filter(|text| !stderr.contains(text)) {
            return Err(format!("expected {missing:?} on stderr, got:\n{stderr}").into());
        }
        self.check_lines(&String::from_utf8_lossy(&output.stdout))?;
        let has_own_count =
            self.directive("interleaves").is_some() && mode.stress.is_some_and(|(name, _)| name == "slice");
        let reference = if has_own_count { &self.run(Mode { jit: "off", ..mode }) } else { self.reference() };
        let (spent, expected) = (reductions(&output)?, reductions(reference)?);
        if spent != expected && self.directive("varies").is_none() {
            return Err(format!("spent {spent} reductions, but {expected} when interpreted without stress").into());
        }
        Ok(())
    }

    fn check_lines(&self, stdout: &str) -> Result<(), Failed> {
        let mut printed = stdout.split_terminator('\n');
        for (number, line) in (1..).zip(self.source.lines()) {
            let Some((_, expected)) = line.split_once("-->") else { continue };
            let expected = expected.strip_prefix(' ').unwrap_or(expected);
            match printed.next() {
                Some(actual) if actual == expected => {}
                Some(actual) => return Err(format!("line {number}: expected {expected:?}, got {actual:?}").into()),
                None => return Err(format!("line {number}: expected {expected:?}, got no more output").into()),
            }
        }
        printed.next().map_or(Ok(()), |extra| Err(format!("unexpected output {extra:?}").into()))
    }
}

fn reductions(output: &Output) -> Result<u64, Failed> {
    let stderr = String::from_utf8_lossy(&output.stderr);
    let figure = stderr.lines().rev().find_map(|line| line.strip_prefix("reductions ")?.parse().ok());
    figure.ok_or_else(|| format!("no statistics on stderr:\n{stderr}").into())
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().expect("the folder can be read");
    let mut paths: Vec<_> = entries.map(|entry| entry.expect("the folder can be read").path()).collect();
    paths.sort();
    paths
}

/// Writes out each example of the README and of the pages on tasks, sockets, isolates and the collector as a script.
fn examples() -> impl Iterator<Item = PathBuf> {
    let tasks = examples_of("tasks", include_str!("../../../docs/tasks.md"), "");
    let net = examples_of("net", include_str!("../../../docs/net.md"), "local net = require 'neap.net'");
    let readme = examples_of("readme", include_str!("../../../README.md"), "");
    let isolates =
        examples_of("isolates", include_str!("../../../docs/isolates.md"), "local isolate = require 'neap.isolate'");
    let collector = examples_of("collector", include_str!("../../../docs/collector.md"), "");
    readme.chain(collector).chain(tasks).chain(net.chain(isolates).filter(|_| cfg!(feature = "net")))
}

fn examples_of(name: &'static str, page: &'static str, prelude: &'static str) -> impl Iterator<Item = PathBuf> {
    let folder = Path::new(SCRATCH).join("docs");
    std::fs::create_dir_all(&folder).expect("the folder can be made");
    (1..).zip(page.split("```lua\n").skip(1)).map(move |(number, rest)| {
        let (path, code) = (folder.join(format!("{name}_{number}.lua")), rest.split("```").next().unwrap_or(rest));
        let script = format!("-- varies\nlocal task = require 'neap.task' {prelude}\n{code}");
        std::fs::write(&path, script).expect("the script can be written");
        path
    })
}

/// A script is a `.lua` file directly in an area's folder. Deeper ones are for scripts to load.
fn main() -> ExitCode {
    let areas = entries(Path::new(ROOT)).into_iter().filter(|path| path.is_dir());
    let areas = areas.filter(|path| cfg!(feature = "net") || !path.ends_with("net") && !path.ends_with("isolates"));
    let paths = areas.flat_map(|area| entries(&area)).filter(|path| path.extension().is_some_and(|end| end == "lua"));
    let mut trials = Vec::new();
    for path in paths.chain(examples()) {
        let name =
            path.strip_prefix(ROOT).or(path.strip_prefix(SCRATCH)).expect("it was found there").with_extension("");
        let source = String::from_utf8_lossy(&std::fs::read(&path).expect("the script can be read")).into_owned();
        let script = Arc::new(Script { path, source, reference: OnceLock::new() });
        for mode in modes().filter(|mode| mode.stress.is_none() || script.directive("skip") != Some("stress")) {
            let stress = mode.stress.map(|(name, _)| format!("+{name}")).unwrap_or_default();
            let script = Arc::clone(&script);
            trials.push(Trial::test(format!("{}::{}{stress}", name.display(), mode.jit), move || script.check(mode)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
