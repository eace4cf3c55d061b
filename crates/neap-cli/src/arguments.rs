//! The command line.

use crate::recording::Paths;
use crate::tooling::Tooling;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint, value_parser};
use neap::program::Action;
use neap::{ClockKind, Limits, LuaOptions, Preemption, Rights, Stress, Warmup};
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;
use std::time::Duration;

pub struct Arguments {
    pub words: Vec<Vec<u8>>,
    /// Where the script is among `words`.
    pub script: Option<usize>,
    /// From `-e`, `-l`, `-W` and the script.
    pub actions: Vec<Action>,
    pub is_interactive: bool,
    pub shows_version: bool,
    pub shows_statistics: bool,
    pub shows_jit_report: bool,
    pub shows_step_times: bool,
    pub recording: Paths,
    pub uses_environment: bool,
    #[cfg(feature = "net")]
    pub workers: Option<std::num::NonZeroUsize>,
    pub options: LuaOptions,
    /// Done in place of running anything.
    pub tooling: Option<Tooling>,
}

#[cfg(feature = "net")]
const MAX_WORKERS: i64 = 4096;

const ENVIRONMENT_HELP: &str = "\
With no script, -e or -v, neap runs standard input, or prompts if that is a terminal.

Environment (a name that ends in _5_4 comes first):
  LUA_INIT             Code to run first, or @FILE
  LUA_PATH, LUA_CPATH  Where require looks; ;; stands for the default";

pub fn command() -> Command {
    let flag = |name: &'static str, help: &'static str| Arg::new(name).action(ArgAction::SetTrue).help(help);
    let text = |name: &'static str| Arg::new(name).action(ArgAction::Append).value_parser(value_parser!(OsString));
    let long = |name: &'static str| Arg::new(name).long(name);
    let modes = ["on", "off", "eager"].map(PossibleValue::new).into_iter();
    let modes = modes.chain([PossibleValue::new("hasty").hide(true)]);
    let modes = modes.filter(|mode| cfg!(feature = "jit") || mode.get_name() == "off");
    let warmup = PossibleValuesParser::new(modes).map(|mode| match mode.as_str() {
        "on" => Some(Warmup::Background),
        "eager" => Some(Warmup::Eager),
        "hasty" => Some(Warmup::Hasty),
        _ => None,
    });
    Command::new("neap")
        .about("Runs Lua 5.4 programs, as tasks that can be preempted anywhere")
        .override_usage("neap [options] [script [args]]")
        .after_help(ENVIRONMENT_HELP)
        .args_override_self(true)
        .args([
            text("script")
                .num_args(1..)
                .trailing_var_arg(true)
                .value_hint(ValueHint::FilePath)
                .help("The file to run (- for stdin) and its arguments"),
            text("code").short('e').value_name("CODE").help("Run CODE"),
            text("module").short('l').value_name("[NAME=]MODULE").help("Require MODULE into a global"),
            flag("interactive", "Prompt after running the script").short('i'),
            flag("version", "Show the version").short('v').long("version"),
            flag("no-environment", "Ignore environment variables").short('E'),
            text("warnings").short('W').num_args(0).default_missing_value("").help("Turn warnings on"),
            long("jit")
                .value_name("MODE")
                .value_parser(warmup)
                .default_value(if cfg!(feature = "jit") { "on" } else { "off" })
                .help("Compile hot functions, none, or each before its first call"),
            long("slice")
                .value_name("N")
                .value_parser(value_parser!(u32).range(1..))
                .help("Reductions that a task runs for before the next has its turn"),
            long("preempt")
                .value_name("MODE")
                .value_parser(["safe", "all", "none"])
                .help("Interleave tasks except inside one library (the default), anywhere, or only where they wait"),
            #[cfg(feature = "net")]
            long("workers")
                .value_name("N")
                .value_parser(value_parser!(u16).range(1..=MAX_WORKERS))
                .help("Threads that run isolates; the default is one for each core"),
            long("max-reductions")
                .value_name("N")
                .value_parser(value_parser!(u64))
                .help("Kill the program once it has spent this many"),
            long("timeout")
                .value_name("SECONDS")
                .value_parser(parse_seconds)
                .help("Kill the program after this long, waiting included"),
            long("max-memory")
                .value_name("SIZE")
                .value_parser(parse_size)
                .help("Raise a memory error when live data passes this many bytes, or K, M or G"),
            flag("sandbox", "Give scripts no files, processes, environment, network, isolates, binary chunks or debug")
                .long("sandbox"),
            long("clock")
                .value_name("KIND")
                .value_parser(["real", "virtual"])
                .help("Virtual time advances 10 ns per reduction, and jumps when every task waits"),
            long("seed")
                .value_name("N")
                .value_parser(value_parser!(u64))
                .help("Seed math.random, and vary the schedule in the same way for the same N"),
            flag("stats", "At exit, write counters to stderr").long("stats"),
            flag("jit-report", "At exit, write to stderr which functions were compiled, and why not")
                .long("jit-report"),
            long("trace")
                .value_name("FILE")
                .value_parser(value_parser!(PathBuf))
                .help("Write who ran when and who woke whom, as Chrome trace JSON that Perfetto opens"),
            long("profile")
                .value_name("FILE")
                .value_parser(value_parser!(PathBuf))
                .help("Write reductions by call stack: a flame graph if FILE ends in .svg, or else folded stacks"),
            long("types")
                .value_name("FOLDER")
                .value_parser(value_parser!(PathBuf))
                .value_hint(ValueHint::DirPath)
                .exclusive(true)
                .help("Write the Lua language server's definitions of neap's modules to FOLDER/neap, and exit"),
            long("completions")
                .value_name("SHELL")
                .value_parser(value_parser!(clap_complete::Shell))
                .exclusive(true)
                .help("Print a script that completes these options, and exit"),
            flag("step-times", "").long("step-times").hide(true),
            long("stress").action(ArgAction::Append).value_parser(["collect", "stack"]).hide(true),
        ])
}

impl Arguments {
    pub fn parse(words: Vec<OsString>) -> Result<Arguments, clap::Error> {
        let matches = command().try_get_matches_from(&words)?;
        let words: Vec<_> = words.into_iter().map(OsString::into_vec).collect();
        let script = matches.get_raw("script").map(|rest| words.len() - rest.len());
        let mut actions = ordered_actions(&matches);
        actions.extend(script.map(|at| {
            let is_stdin = words[at] == b"-" && words[at - 1] != b"--";
            Action::RunFile { path: (!is_stdin).then(|| words[at].clone()), is_script: true }
        }));
        Ok(Arguments {
            words,
            script,
            actions,
            is_interactive: matches.get_flag("interactive"),
            shows_version: matches.get_flag("version") || matches.get_flag("interactive"),
            shows_jit_report: matches.get_flag("jit-report"),
            shows_statistics: matches.get_flag("stats"),
            recording: Paths { trace: matches.get_one("trace").cloned(), profile: matches.get_one("profile").cloned() },
            shows_step_times: matches.get_flag("step-times"),
            uses_environment: !matches.get_flag("no-environment") && !matches.get_flag("sandbox"),
            #[cfg(feature = "net")]
            workers: matches.get_one::<u16>("workers").and_then(|count| usize::from(*count).try_into().ok()),
            options: options(&matches),
            tooling: (matches.get_one("types").cloned().map(Tooling::Types))
                .or_else(|| matches.get_one("completions").copied().map(Tooling::Completions)),
        })
    }
}

fn options(matches: &ArgMatches) -> LuaOptions {
    let stresses = |kind: &str| matches.get_raw("stress").is_some_and(|mut kinds| kinds.any(|one| one == kind));
    let choice = |name: &str| matches.get_one::<String>(name).map(String::as_str);
    let warmup: Option<Warmup> = matches.get_one("jit").copied().flatten();
    let mut options = LuaOptions::new()
        .grant(if matches.get_flag("sandbox") { Rights::empty() } else { Rights::all() })
        .jit(warmup.is_some())
        .warmup(warmup.unwrap_or(Warmup::Background))
        .preemption(match choice("preempt") {
            Some("all") => Preemption::All,
            Some("none") => Preemption::None,
            _ => Preemption::Safe,
        })
        .limits(limits(matches))
        .clock(if choice("clock") == Some("virtual") { ClockKind::Virtual } else { ClockKind::Real })
        .stress_with(Stress { collect: stresses("collect"), move_stack: stresses("stack") });
    if let Some(slice) = matches.get_one("slice") {
        options = options.slice(*slice);
    }
    if let Some(seed) = matches.get_one("seed") {
        options = options.seed(*seed);
    }
    options
}

fn limits(matches: &ArgMatches) -> Limits {
    let limits = Limits::new();
    let limits = matches.get_one("max-reductions").map_or(limits, |reductions| limits.reductions(*reductions));
    let limits = matches.get_one("timeout").map_or(limits, |time| limits.time(*time));
    matches.get_one("max-memory").map_or(limits, |bytes| limits.memory(*bytes))
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).ok_or("not a number of seconds")
}

fn parse_size(text: &str) -> Result<usize, &'static str> {
    let units = [(['K', 'k'], 10), (['M', 'm'], 20), (['G', 'g'], 30)];
    let suffixed = units.into_iter().find_map(|(letters, shift)| Some((text.strip_suffix(letters)?, shift)));
    let (digits, shift) = suffixed.unwrap_or((text, 0));
    digits.parse::<usize>().ok().and_then(|count| count.checked_mul(1 << shift)).ok_or("not a size such as 64M")
}

fn ordered_actions(matches: &ArgMatches) -> Vec<Action> {
    let find = |name: &str, action: fn(&[u8]) -> Action| {
        let values = matches.get_raw(name).into_iter().flatten().map(move |value| action(value.as_bytes()));
        matches.indices_of(name).into_iter().flatten().zip(values)
    };
    let mut actions: Vec<_> =
        find("code", |code| Action::Execute { code: code.into(), name: b"=(command line)".into() })
            .chain(find("module", require))
            .chain(find("warnings", |_| Action::EnableWarnings))
            .collect();
    actions.sort_by_key(|(index, _)| *index);
    actions.into_iter().map(|(_, action)| action).collect()
}

/// With no name given, a suffix such as `-2.1` is left out of the global's.
fn require(request: &[u8]) -> Action {
    let find = |mark: u8| request.iter().position(|&byte| byte == mark);
    let (global, module) = match find(b'=') {
        Some(at) => (&request[..at], &request[at + 1..]),
        None => (&request[..find(b'-').unwrap_or(request.len())], request),
    };
    Action::Require { global: global.into(), module: module.into() }
}
