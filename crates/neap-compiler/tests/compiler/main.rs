mod dumps;
mod errors;
mod limits;
mod numbers;
mod queries;
mod snapshots;
mod steps;

use neap_compiler::{Function, compile, verify};
use std::path::PathBuf;
use std::sync::Arc;

/// Compiles and verifies.
fn compiled(source: &str) -> Arc<Function> {
    let function = compile(source.as_bytes(), b"=test").unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(verify(&function), Ok(()));
    function
}

fn error_of(source: &str) -> String {
    compile(source.as_bytes(), b"=test").map(drop).expect_err(source).to_string()
}

/// The path and text of each snapshot script.
fn scripts() -> Vec<(PathBuf, String)> {
    let entries = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/snapshots")).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path()).filter(|path| path.extension().unwrap() == "lua");
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

/// `count` copies of `piece`, with each one's number in place of `@`.
fn numbered(piece: &str, count: usize) -> String {
    (0..count).map(|number| piece.replace('@', &number.to_string())).collect()
}
