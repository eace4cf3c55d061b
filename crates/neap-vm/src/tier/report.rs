//! Tells a user which functions were compiled, and why the others were not.

use super::Shared;
use parking_lot::Mutex;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// From this many on, functions that were never hot and can no longer run are only counted.
const MANY_FUNCTIONS: usize = 1 << 13;

/// Why a hot function stays interpreted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    TooLong,
    UnknownProcessor,
    NoExecutableMemory,
    CompilerFault,
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Refusal::TooLong => "too long; split it into smaller functions",
            Refusal::UnknownProcessor => "the compiler does not know this processor",
            Refusal::NoExecutableMemory => "the system gave no executable memory",
            Refusal::CompilerFault => "the compiler failed, which is a bug in neap",
        })
    }
}

/// What became of each function that has run in the isolates that were given this report. Its text has a line for each.
#[derive(Clone, Default)]
pub struct JitReport(Arc<Mutex<Functions>>);

#[derive(Default)]
struct Functions {
    by_id: std::collections::HashMap<u64, Arc<Shared>>,
    forgotten: usize,
    /// How many were left when some were last forgotten.
    kept: usize,
}

impl JitReport {
    pub(super) fn add(&self, shared: &Arc<Shared>) {
        let functions = &mut *self.0.lock();
        functions.by_id.insert(shared.id, shared.clone());
        let count = functions.by_id.len();
        if count >= MANY_FUNCTIONS.max(2 * functions.kept) {
            functions
                .by_id
                .retain(|_, shared| Arc::strong_count(shared) > 1 || !matches!(Fate::of(shared), Fate::Cool));
            functions.kept = functions.by_id.len();
            functions.forgotten += count - functions.kept;
        }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Compiled(String),
    Refused(String),
    Waiting,
    Cool,
}

impl Fate {
    fn of(shared: &Shared) -> Fate {
        let (code, refusal) = {
            let learnt = shared.learnt();
            (learnt.newest.clone(), learnt.refusal)
        };
        let Some(code) = code else {
            let unrefused = if shared.is_queued.load(Relaxed) { Fate::Waiting } else { Fate::Cool };
            return refusal.map_or(unrefused, |refusal| Fate::Refused(refusal.to_string()));
        };
        let (versions, exits) = (shared.version.load(Relaxed), shared.exits.load(Relaxed));
        let notes = [
            Some(format!("{} bytes", code.quality.bytes)),
            code.quality.is_frugal.then(|| "in haste".into()),
            code.quality.has_only_loops.then(|| "only its loops, as it is long".into()),
            shared.is_doubted.load(Relaxed).then(|| "unspecialised, as its guesses kept failing".into()),
            (versions > 1).then(|| format!("compilations {versions}")),
            (exits > 0).then(|| format!("exits {exits}")),
            refusal.map(|refusal| format!("not compiled again: {refusal}")),
        ];
        Fate::Compiled(notes.into_iter().flatten().collect::<Vec<String>>().join(", "))
    }
}

impl fmt::Display for JitReport {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let functions = self.0.lock();
        let mut rows: Vec<_> = functions.by_id.values().map(|shared| (shared.place(), Fate::of(shared))).collect();
        rows.sort_by_cached_key(|(place, fate)| {
            (!matches!(fate, Fate::Compiled(_)), *fate == Fate::Cool, place.clone())
        });
        for ((source, line), fate) in rows {
            match fate {
                Fate::Compiled(notes) => writeln!(out, "compiled {source}:{line}: {notes}"),
                Fate::Refused(reason) => writeln!(out, "interpreted {source}:{line}: {reason}"),
                Fate::Waiting => writeln!(out, "interpreted {source}:{line}: still waiting for the compiler"),
                Fate::Cool => writeln!(out, "interpreted {source}:{line}: ran too little"),
            }?;
        }
        if functions.forgotten > 0 {
            writeln!(out, "interpreted {} more, since collected: ran too little", functions.forgotten)?;
        }
        Ok(())
    }
}
