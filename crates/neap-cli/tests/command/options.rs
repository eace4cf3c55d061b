//! Each flag.

use crate::neap;

#[test]
fn code_and_modules_run_in_order() {
    neap(["-eprint(m)", "-l", "m", "-e", "print(m)", "-lg=m", "-l", "n-2", "-e", "print(g, n)"])
        .file("m.lua", "print 'loading' return 1")
        .file("n-2.lua", "return ...")
        .prints("nil\nloading\n1\n1\tn-2\n");
}

#[test]
fn a_missing_module_fails() {
    assert!(neap(["-l", "none"]).exits(1).1.starts_with("neap: module 'none' not found:\n"));
}

#[test]
fn warnings_start_where_the_flag_is() {
    let later = "warn('b', 'c') warn('@off') warn('d') warn('@on') warn('@other') warn('@', 'e')";
    assert_eq!(neap(["-e", "warn('a')", "-W", "-e", later]).exits(0).1, "Lua warning: bc\nLua warning: @e\n");
}

#[test]
fn version_does_not_read_standard_input() {
    neap(["-v"]).stdin("print(1)").prints(concat!("neap ", env!("CARGO_PKG_VERSION"), " (Lua 5.4)\n"));
}

#[test]
fn help_leaves_out_the_flags_for_tests() {
    let (help, _) = neap(["--help"]).exits(0);
    assert!(help.contains("--slice") && help.contains("LUA_PATH"), "{help}");
    assert!(!help.contains("stress") && !help.contains("hasty"), "{help}");
}

#[test]
fn each_turn_of_a_loop_is_one_reduction() {
    let reductions = |code: &str| {
        let (_, stderr) = neap(["--stats", "-e", code]).exits(0);
        stderr.lines().find_map(|line| line.strip_prefix("reductions ")).unwrap().parse::<u64>().unwrap()
    };
    assert_eq!(reductions("for i = 1, 3000 do end") - reductions("for i = 1, 1000 do end"), 2000);
}

#[test]
fn statistics_are_written_at_os_exit_too() {
    let (stdout, stderr) = neap(["--stats", "-e", "io.write 'a' os.exit(3)"]).exits(3);
    assert!(stdout == "a" && stderr.starts_with("reductions "), "{stderr}");
}
