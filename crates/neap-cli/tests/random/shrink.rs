//! Makes a failing program shorter, by leaving out statements.

use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(60);

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn continues_statement(line: &str) -> bool {
    ["end", "else", "until"].iter().any(|word| line.trim_start().starts_with(word))
}

/// The lines of the statement that starts at the first.
fn statement_length(lines: &[&str]) -> usize {
    let own = indent(lines[0]);
    1 + lines[1..]
        .iter()
        .take_while(|line| indent(line) > own || indent(line) == own && continues_statement(line))
        .count()
}

/// Goes from the end, so that uses go before their declarations, and outer statements before inner ones.
pub fn shrink(program: &str, still_fails: impl Fn(&str) -> bool) -> String {
    let (mut lines, start): (Vec<&str>, _) = (program.lines().collect(), Instant::now());
    loop {
        let before = lines.len();
        for depth in 0..=lines.iter().map(|line| indent(line)).max().unwrap_or(0) {
            for at in (0..lines.len()).rev() {
                if indent(lines[at]) != depth || continues_statement(lines[at]) || start.elapsed() > PATIENCE {
                    continue;
                }
                let shorter = [&lines[..at], &lines[at + statement_length(&lines[at..])..]].concat();
                if still_fails(&shorter.join("\n")) {
                    lines = shorter;
                }
            }
        }
        if lines.len() == before {
            return lines.join("\n") + "\n";
        }
    }
}
