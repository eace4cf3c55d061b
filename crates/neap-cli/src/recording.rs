//! `--trace` and `--profile`: their files, from start-up to exit.

mod profile;
mod trace;

use crate::report;
use neap::program::{Program, Recorded, Tracer};
use std::fs::File;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Paths {
    pub trace: Option<PathBuf>,
    pub profile: Option<PathBuf>,
}

pub struct Recording {
    paths: Paths,
    profile: Option<BufWriter<File>>,
}

/// The failure is already on stderr.
pub struct Reported;

fn reporting<T>(path: &Path, result: io::Result<T>) -> Result<T, Reported> {
    result.map_err(|error| {
        report::write(&[format!("neap: cannot write {}: {error}\n", path.display()).as_bytes()]);
        Reported
    })
}

impl Recording {
    /// Makes the files at once, so that a bad path does not cost a whole run.
    pub fn start(program: &mut Program, paths: Paths) -> Result<Recording, Reported> {
        let create = |path: &PathBuf| reporting(path, File::create(path).map(BufWriter::new));
        let trace = paths.trace.as_ref().map(create).transpose()?;
        let profile = paths.profile.as_ref().map(create).transpose()?;
        if trace.is_some() || profile.is_some() {
            let tracer = trace.map(|file| Box::new(trace::Writer::new(file)) as Box<dyn Tracer>);
            program.start_recording(tracer, profile.is_some());
        }
        Ok(Recording { paths, profile })
    }

    pub fn finish(self, recorded: Recorded) -> Result<(), Reported> {
        let traced = self.paths.trace.map_or(Ok(()), |path| reporting(&path, recorded.trace));
        let Some((path, file)) = self.paths.profile.zip(self.profile) else { return traced };
        let is_picture = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg"));
        reporting(&path, profile::write(&recorded.profile, is_picture, file)).and(traced)
    }
}
