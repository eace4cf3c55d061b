//! C modules: one of our own, built here with the system's compiler, and Debian's.
//!
//! Each script in `same` must print what stock Lua does. Those in `own` do what stock Lua cannot, and assert.
#![cfg(feature = "capi")]

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

const NEAP: &str = env!("CARGO_BIN_EXE_neap");
const STOCK: &str = "/usr/bin/lua5.4";
const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/c_modules");
const MODES: [&[&str]; 4] = [&[], &["--slice=1"], &["--stress=collect"], &["--stress=stack"]];

/// The folder with `probe.so` in it.
static MODULES: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("c_modules");
    std::fs::create_dir_all(&folder).unwrap();
    compile(&Path::new(SOURCES).join("probe.c"), &folder.join("probe.so"));
    folder
});

fn compile(source: &Path, library: &Path) {
    let flags = ["-shared", "-fPIC", "-Wall", "-Wextra", "-I/usr/include/lua5.4"];
    output(Command::new("cc").args(flags).arg(source).arg("-o").arg(library));
}

#[track_caller]
fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn lua(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("LUA_CPATH", "./?.so;;").current_dir(&*MODULES);
    command
}

fn scripts(folder: &str) -> impl Iterator<Item = PathBuf> {
    Path::new(SOURCES).join(folder).read_dir().unwrap().map(|entry| entry.unwrap().path())
}

fn api_symbols(file: impl AsRef<Path>, which: &str) -> BTreeSet<String> {
    let listing = output(Command::new("nm").args(["-D", which, "--format=just-symbols"]).arg(file.as_ref()));
    listing.lines().filter(|line| line.starts_with("lua")).map(|line| line.split('@').next().unwrap().into()).collect()
}

#[test]
fn every_function_is_exported_and_probed() {
    let stock = api_symbols(STOCK, "--defined-only");
    assert!(stock.len() >= 154);
    for ours in [api_symbols(NEAP, "--defined-only"), api_symbols(MODULES.join("probe.so"), "--undefined-only")] {
        assert_eq!(stock.difference(&ours).next(), None);
    }
}

#[test]
fn the_api_behaves_as_in_stock_lua() {
    let stock = std::env::var("STOCK_LUA").unwrap_or(STOCK.into());
    for script in scripts("same") {
        let expected = output(lua(&stock).arg(&script));
        for mode in MODES {
            let actual = output(lua(NEAP).args(mode).arg(&script));
            let difference = actual.lines().zip(expected.lines()).find(|(ours, stock)| ours != stock);
            assert!(actual == expected, "{} {mode:?}: {difference:#?}", script.display());
        }
    }
}

#[test]
fn tasks_stop_below_c_frames() {
    for script in scripts("own") {
        for mode in &MODES[..2] {
            output(lua(NEAP).arg("--clock=virtual").args(*mode).arg(&script));
        }
    }
}

#[test]
fn an_abandoned_call_keeps_no_buffer() {
    let mut command = lua(NEAP);
    // The sanitizer would hold on to what has been freed.
    command.env("ASAN_OPTIONS", "quarantine_size_mb=0").arg("--max-memory=3M");
    output(command.arg(Path::new(SOURCES).join("buffers.lua")));
}

#[test]
fn unsuitable_modules_say_why() {
    let cases = [
        ("old", "lua_newuserdata", "undefined symbol: lua_newuserdata (it was built for another version of Lua"),
        ("broken", "not_anywhere", "undefined symbol: not_anywhere\n"),
        ("unnamed", "lua_gettop", "undefined symbol: luaopen_unnamed\n"),
    ];
    for (name, import, expected) in cases {
        let source = MODULES.join(name).with_extension("c");
        std::fs::write(&source, format!("void {import}(void); void f(void) {{ {import}(); }}")).unwrap();
        compile(&source, &source.with_extension("so"));
        let printed = output(lua(NEAP).args(["-e", &format!("print(pcall(require, '{name}'))")]));
        assert!(printed.contains(&format!("error loading module '{name}'")) && printed.contains(expected), "{printed}");
    }
}

#[test]
fn a_sandbox_loads_no_c() {
    let script = "package.cpath = './?.so' print(package.loadlib ~= nil, (pcall(require, 'probe')))";
    assert_eq!(output(lua(NEAP).args(["-e", script])), "true\ttrue\n");
    assert_eq!(output(lua(NEAP).args(["--sandbox", "-e", script])), "false\tfalse\n");
}

#[test]
fn the_documented_example_runs() {
    let page = include_str!("../../../../docs/c-modules.md");
    let example = page.split("```lua\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    let expected: String =
        example.lines().filter_map(|line| Some(format!("{}\n", line.split_once("--> ")?.1))).collect();
    assert_eq!(output(lua(NEAP).args(["-e", example])), expected);
}

#[cfg(feature = "net")]
#[test]
fn an_isolate_that_blocks_in_c_stalls_no_other() {
    let source = MODULES.join("blocking.c");
    let code = "#include <unistd.h>\nstatic volatile int is_released;
        int hold(void) { while (!is_released) usleep(100); return 0; }
        int release(void) { is_released = 1; return 0; }";
    std::fs::write(&source, code).unwrap();
    compile(&source, &source.with_extension("so"));
    let script = "local isolate = require 'neap.isolate'
        local function call(name) package.loadlib('./blocking.so', name)() return name end
        local holder = isolate.spawn(call, nil, 'hold')
        print(isolate.spawn(call, nil, 'release'):join(), holder:join())";
    assert_eq!(output(lua(NEAP).args(["--workers=1", "--timeout=30", "-e", script])), "release\thold\n");
}
