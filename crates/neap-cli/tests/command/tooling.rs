//! Type definitions and shell completions.

use crate::{NEAP, Neap, neap};

#[cfg(feature = "net")]
#[test]
fn the_types_name_exactly_the_functions_that_exist() {
    const LIST_FUNCTIONS: &str = r#"
        local function list(prefix, functions) for name in pairs(functions) do print(prefix .. name) end end
        for name in ("isolate net signal task"):gmatch "%a+" do list(name .. ".", require("neap." .. name)) end
        local task, net, isolate = require "neap.task", require "neap.net", require "neap.isolate"
        local listener = net.listen("127.0.0.1", 0)
        for class, object in pairs {
          Task = task.current(), Channel = task.channel(), Scope = task.scope(function(scope) return scope end),
          Mutex = task.mutex(), Semaphore = task.semaphore(1), Permit = task.mutex():lock(), Isolate = isolate.spawn "",
          Listener = listener, Connection = net.connect("127.0.0.1", listener:port()), UdpSocket = net.listen_udp("127.0.0.1", 0),
        } do list(class .. ":", debug.getmetatable(object).__index) end
        for name in pairs(debug.getmetatable(isolate.channel()).__index) do assert(task.channel()[name]) end"#;
    let folder = tempfile::TempDir::new().unwrap();
    neap(["--types"]).argument(folder.path().as_os_str()).prints("");
    let files = folder.path().join("neap").read_dir().unwrap();
    let types: String = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let mut declared: Vec<_> =
        types.lines().filter_map(|line| line.strip_prefix("function ")?.split('(').next()).collect();
    let (listing, _) = neap(["-e", LIST_FUNCTIONS]).exits(0);
    let mut existing: Vec<_> = listing.lines().collect();
    declared.sort();
    existing.sort();
    assert_eq!(declared, existing);
}

#[test]
fn a_folder_that_cannot_be_made_is_named() {
    neap(["--types", "taken"]).file("taken", "").fails("neap: cannot write taken: Not a directory (os error 20)\n");
}

#[test]
fn bash_completes_options_and_their_values() {
    let complete = |words: &str| {
        let script = format!(
            r#"eval "$("$0" --completions bash)"; COMP_WORDS=(neap {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _neap neap "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}""#
        );
        Neap::through("/bin/bash", ["--norc", "-c", &script, NEAP])
    };
    complete("--st").prints("--stats\n");
    complete("--clock v").prints("virtual\n");
}
