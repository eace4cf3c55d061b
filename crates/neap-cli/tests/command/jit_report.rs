//! `--jit-report`.

use crate::neap;

const SCRIPT: &str = r#"
local function hot(x) return x + 1 end
local function cold() end
local function unused() end
local long = load(("x = 1\n"):rep(60000), "=long")
for i = 1, 20 do hot(i < 10 and i or i / 2) end
for _ = 1, 8 do long() end
cold()
"#;

#[test]
fn says_what_became_of_each_function_that_ran() {
    let (_, report) = neap(["--jit=hasty", "--jit-report", "main.lua"]).file("main.lua", SCRIPT).exits(0);
    let lines: Vec<_> = report.lines().collect();
    assert!(lines[0].starts_with("compiled main.lua:0: ") && lines[0].contains("compilations"), "{report}");
    assert!(lines[1].starts_with("compiled main.lua:2: "), "{report}");
    let rest =
        ["interpreted long:0: too long; split it into smaller functions", "interpreted main.lua:3: ran too little"];
    assert_eq!(lines[2..], rest);
}
