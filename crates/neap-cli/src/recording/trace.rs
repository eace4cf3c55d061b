//! The schedule in Chrome's trace format: a track for each task, a slice for each turn, and an arrow for each wake-up.
//!
//! It is the format's array form, written as it happens, which viewers open even if the process is killed.

use neap::program::{TraceEvent, Tracer};
use std::collections::HashMap;
use std::fmt::Arguments;
use std::io::{self, Write};
use std::time::Duration;

/// The two tracks that are no task's.
const OUTSIDE: u32 = i32::MAX as u32 - 1;
const COLLECTOR: u32 = i32::MAX as u32;

#[derive(Default)]
struct Track {
    title: String,
    /// The arrow that its next turn ends.
    arrow: Option<(u64, &'static str)>,
}

/// The end of a turn is held back, in case the same task goes straight on.
struct Ending {
    time: Duration,
    task: u32,
    activity: &'static str,
}

pub struct Writer<W> {
    /// After a failure, the rest is dropped.
    file: io::Result<W>,
    tracks: HashMap<u32, Track>,
    running: Option<u32>,
    ending: Option<Ending>,
    reductions: u64,
    arrows: u64,
}

impl<W: Write> Writer<W> {
    pub fn new(mut file: W) -> Writer<W> {
        let opening = file.write_all(br#"[{"ph":"M","pid":1,"tid":0,"name":"process_name","args":{"name":"neap"}}"#);
        let file = opening.map(|()| file);
        let mut writer = Writer { file, tracks: HashMap::new(), running: None, ending: None, reductions: 0, arrows: 0 };
        writer.name_track(OUTSIDE, "timers and I/O");
        writer.name_track(COLLECTOR, "collector");
        writer
    }

    fn event(&mut self, phase: char, track: u32, time: Duration, rest: Arguments<'_>) {
        let (micros, nanos) = (time.as_micros(), time.subsec_nanos() % 1000);
        let event = format_args!(r#"{{"ph":"{phase}","pid":1,"tid":{track},"ts":{micros}.{nanos:03},{rest}}}"#);
        if let Some(error) = self.file.as_mut().ok().and_then(|file| write!(file, ",\n{event}").err()) {
            self.file = Err(error);
        }
    }

    fn name_track(&mut self, track: u32, title: &str) {
        let title = serde_json::Value::from(title);
        self.event('M', track, Duration::ZERO, format_args!(r#""name":"thread_name","args":{{"name":{title}}}"#));
    }

    fn begin_turn(&mut self, time: Duration, task: u32) {
        self.running = Some(task);
        let arrow = self.tracks.entry(task).or_default().arrow.take();
        if arrow.is_none() && self.ending.take_if(|last| last.task == task && last.activity == "ready").is_some() {
            return;
        }
        self.end_turn();
        self.event('B', task, time, format_args!(r#""name":"run""#));
        if let Some((id, name)) = arrow {
            self.event('f', task, time, format_args!(r#""name":"{name}","cat":"wake","id":{id},"bp":"e""#));
        }
    }

    fn end_turn(&mut self) {
        let Some(Ending { time, task, activity }) = self.ending.take() else { return };
        let reductions = std::mem::take(&mut self.reductions);
        let details = format_args!(r#""name":"run","args":{{"reductions":{reductions},"then":"{activity}"}}"#);
        self.event('E', task, time, details);
    }

    fn start_arrow(&mut self, time: Duration, task: u32, name: &'static str) {
        if self.running == Some(task) {
            return;
        }
        self.end_turn();
        self.arrows += 1;
        let (id, track) = (self.arrows, self.running.unwrap_or(OUTSIDE));
        self.tracks.entry(task).or_default().arrow = Some((id, name));
        // An arrow must start inside a slice.
        self.event('B', track, time, format_args!(r#""name":"{name}","args":{{"task":{task}}}"#));
        self.event('s', track, time, format_args!(r#""name":"{name}","cat":"wake","id":{id}"#));
        self.event('E', track, time, format_args!(r#""name":"{name}""#));
    }
}

impl<W: Write + Send> Tracer for Writer<W> {
    fn record(&mut self, time: Duration, event: TraceEvent<'_>) {
        match event {
            TraceEvent::TurnBegan { task } => self.begin_turn(time, task),
            TraceEvent::TurnEnded { task, title, activity, has_ended, reductions } => {
                (self.running, self.ending) = (None, Some(Ending { time, task, activity }));
                self.reductions += reductions;
                let track = self.tracks.entry(task).or_default();
                if track.title != title {
                    title.clone_into(&mut track.title);
                    self.name_track(task, title);
                }
                if has_ended {
                    self.tracks.remove(&task);
                }
            }
            TraceEvent::Spawned { task } => self.start_arrow(time, task, "spawn"),
            TraceEvent::Woken { task } => self.start_arrow(time, task, "wake"),
            TraceEvent::CollectorStepBegan => self.event('B', COLLECTOR, time, format_args!(r#""name":"step""#)),
            TraceEvent::CollectorStepEnded { cycles } => {
                self.event('E', COLLECTOR, time, format_args!(r#""name":"step","args":{{"cycles":{cycles}}}"#));
            }
        }
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.end_turn();
        let mut file = self.file?;
        file.write_all(b"]\n")?;
        file.flush()
    }
}
