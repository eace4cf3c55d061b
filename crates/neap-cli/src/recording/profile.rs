//! A profile as folded stacks, or as a flame graph.

use inferno::flamegraph::{self, Options, TextTruncateDirection};
use neap::program::Sample;
use std::io::{self, Write};

pub fn write(samples: &[Sample], is_picture: bool, mut file: impl Write) -> io::Result<()> {
    let lines: Vec<_> = samples.iter().map(fold).collect();
    if is_picture {
        let mut options = Options::default();
        options.title = "Reductions by call stack".into();
        options.count_name = "reductions".into();
        options.deterministic = true;
        options.text_truncate_direction = TextTruncateDirection::Right;
        flamegraph::from_lines(&mut options, lines.iter().map(String::as_str), &mut file)?;
    } else {
        lines.iter().try_for_each(|line| writeln!(file, "{line}"))?;
    }
    file.flush()
}

fn fold(sample: &Sample) -> String {
    let names: Vec<_> = sample.stack.iter().map(|name| escape(name)).collect();
    format!("{} {}", names.join(";"), sample.reductions)
}

/// Printable text, without the format's separator and its mark for a comment.
fn escape(name: &[u8]) -> String {
    let mut text = String::new();
    for chunk in name.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                ';' => text.push_str("\\x3b"),
                '#' if text.is_empty() => text.push_str("\\x23"),
                '"' | '\'' => text.push(character),
                _ => text.extend(character.escape_debug()),
            }
        }
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}
