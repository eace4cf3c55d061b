//! What the command writes for editors and shells.

use clap_complete::Shell;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Definitions for the Lua language server, by the last part of their module's name.
const TYPES: [(&str, &str); 4] = [
    ("isolate", include_str!("../types/isolate.lua")),
    ("net", include_str!("../types/net.lua")),
    ("signal", include_str!("../types/signal.lua")),
    ("task", include_str!("../types/task.lua")),
];

#[derive(Clone)]
pub enum Tooling {
    Types(PathBuf),
    Completions(Shell),
}

impl Tooling {
    /// The error says what could not be written.
    pub fn write(&self) -> Result<(), String> {
        match self {
            Tooling::Types(folder) => {
                write_types(&folder.join("neap")).map_err(|error| format!("cannot write {}: {error}", folder.display()))
            }
            Tooling::Completions(shell) => {
                write_completions(*shell).map_err(|error| format!("cannot write the completions: {error}"))
            }
        }
    }
}

fn write_types(folder: &Path) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    TYPES.iter().try_for_each(|(name, text)| std::fs::write(folder.join(name).with_extension("lua"), text))
}

fn write_completions(shell: Shell) -> io::Result<()> {
    // The generators would offer the flags that `--help` leaves out.
    let all = crate::arguments::command();
    let mut shown = clap::Command::new("neap").args(all.get_arguments().filter(|flag| !flag.is_hide_set()).cloned());
    // They would also panic at a failed write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut shown, "neap", &mut script);
    let mut output = io::stdout();
    output.write_all(&script).and_then(|()| output.flush())
}
