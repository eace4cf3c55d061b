//! What is chosen when an isolate is made, and where its output goes.

use crate::guard::{Guarded, postpone_panic};
use crate::{ClockKind, Limits, Lua, Preemption, Result, Rights};
use bstr::BStr;
use neap_std::Granted;
use neap_std::console::{Connect, Diversion, Upbringing};
use neap_vm::tier::{JitReport, Warmup};
use neap_vm::{Console, Options, Stress, Vm};
use parking_lot::Mutex;
use std::fmt;
use std::io::Write;
use std::sync::Arc;

/// ```
/// use neap::{Lua, LuaOptions, Rights};
///
/// let lua = Lua::new_with(LuaOptions::new().grant(Rights::ENVIRONMENT));
/// assert!(lua.load("os.getenv ~= nil and io.open == nil").eval::<bool>()?);
/// # Ok::<(), neap::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct LuaOptions {
    machine: Options,
    rights: Rights,
    call_limits: Limits,
    uses_jit: bool,
    #[cfg_attr(not(feature = "jit"), expect(dead_code))]
    warmup: Warmup,
    #[cfg_attr(not(feature = "jit"), expect(dead_code))]
    jit_report: Option<JitReport>,
}

impl Default for LuaOptions {
    fn default() -> LuaOptions {
        LuaOptions::new()
    }
}

impl LuaOptions {
    /// A sandbox with no limits.
    pub fn new() -> LuaOptions {
        let report = |vm: &mut Vm, text: &[u8]| vm.state::<SharedSink>().write(Output::Failure(text));
        let machine =
            Options { is_embedded: true, console: Console { report, ..Console::default() }, ..Options::default() };
        LuaOptions {
            machine,
            rights: Rights::empty(),
            call_limits: Limits::new(),
            uses_jit: true,
            warmup: Warmup::Background,
            jit_report: None,
        }
    }

    pub fn grant(mut self, rights: Rights) -> LuaOptions {
        self.rights |= rights;
        self
    }

    /// See [`Lua::set_limits`].
    pub fn limits(mut self, limits: Limits) -> LuaOptions {
        self.machine.limits = limits;
        self
    }

    /// See [`Lua::set_call_limits`].
    pub fn call_limits(self, call_limits: Limits) -> LuaOptions {
        LuaOptions { call_limits, ..self }
    }

    /// What `task.sleep` and `task.now` go by. Limits on time are always in real time.
    pub fn clock(mut self, clock: ClockKind) -> LuaOptions {
        self.machine.clock = clock;
        self
    }

    /// Reductions that a task runs for before its siblings get a turn: 10,000 unless set, and at least 1.
    pub fn slice(mut self, reductions: u32) -> LuaOptions {
        self.machine.slice = reductions.max(1);
        self
    }

    pub fn preemption(mut self, preemption: Preemption) -> LuaOptions {
        self.machine.preemption = preemption;
        self
    }

    /// Whether hot functions become machine code. They do unless this says not, or the `jit` feature is off.
    pub fn jit(self, uses_jit: bool) -> LuaOptions {
        LuaOptions { uses_jit, ..self }
    }

    /// When functions are compiled, if they are.
    pub fn warmup(self, warmup: Warmup) -> LuaOptions {
        LuaOptions { warmup, ..self }
    }

    /// Varies the lengths of slices and the order of tasks, in the same way for the same seed, to find and replay races.
    /// It seeds `math.random` too.
    pub fn seed(mut self, seed: u64) -> LuaOptions {
        self.machine.seed = Some(seed);
        self
    }

    /// Has `report` tell which functions were compiled, and why the others were not. Child isolates add to it too.
    ///
    /// ```
    /// let report = neap::JitReport::default();
    /// let lua = neap::Lua::new_with(neap::LuaOptions::new().jit_report(report.clone()));
    /// lua.load("local x = 1").set_name("=setup").exec()?;
    /// # #[cfg(feature = "jit")]
    /// assert_eq!(report.to_string(), "interpreted setup:0: ran too little\n");
    /// # Ok::<(), neap::Error>(())
    /// ```
    pub fn jit_report(self, report: JitReport) -> LuaOptions {
        LuaOptions { jit_report: Some(report), ..self }
    }

    /// Makes rare timing routine, for testing neap itself.
    pub fn stress_with(mut self, stress: Stress) -> LuaOptions {
        self.machine.stress = stress;
        self
    }

    /// Takes a collector step and moves the stack at every check, for this crate's own tests.
    #[doc(hidden)]
    pub fn stress(self) -> LuaOptions {
        self.stress_with(Stress { collect: true, move_stack: true })
    }

    /// Compiles a function after a few calls, and waits for that, for this crate's own tests.
    #[doc(hidden)]
    pub fn hasty(self) -> LuaOptions {
        LuaOptions { warmup: Warmup::Hasty, ..self }
    }

    fn machine(&self, options: Options) -> Box<Vm> {
        #[cfg(feature = "jit")]
        let jit = || Some(neap_jit::jit(self.warmup, self.jit_report.clone()));
        #[cfg(not(feature = "jit"))]
        let jit = || None;
        let mut vm =
            Vm::new(Options { jit: self.uses_jit.then(jit).flatten(), commons: Some(neap_std::commons()), ..options });
        *vm.state() = Granted(self.rights);
        vm
    }

    /// For a [`Program`](crate::program::Program), which has the process's standard output.
    pub(crate) fn build_program(self, connect: Connect) -> Lua {
        let console = Console { flush: neap_std::console::flush_console, ..self.machine.console };
        let mut vm = self.machine(Options { is_embedded: false, console, ..self.machine.clone() });
        connect(&mut vm);
        *vm.state() = Upbringing(Some(connect));
        Lua::around(vm, self.call_limits, None)
    }

    pub(crate) fn build(self, home: Option<u64>) -> Lua {
        let console = Console { connect: Some(SharedSink::connect), ..self.machine.console };
        let vm = self.machine(Options { console, ..self.machine.clone() });
        Lua::around(vm, self.call_limits, home)
    }
}

/// Something that an isolate has to say. `Display` shows its text, with U+FFFD for bytes that are not UTF-8.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Output<'a> {
    /// A piece of what `print` or `io.write` writes.
    Text(&'a [u8]),
    /// The report of a task that has failed, when no call or `join` takes its error.
    Failure(&'a [u8]),
    /// A piece of a warning.
    Warning { text: &'a [u8], is_continued: bool },
}

impl<'a> Output<'a> {
    /// Its text, of whichever kind. A piece may end in the middle of a line or of a character.
    pub fn as_bytes(&self) -> &'a [u8] {
        let (Output::Text(text) | Output::Failure(text) | Output::Warning { text, .. }) = *self;
        text
    }
}

impl fmt::Display for Output<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(BStr::new(self.as_bytes()), formatter)
    }
}

impl fmt::Debug for Output<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = BStr::new(self.as_bytes());
        match self {
            Output::Text(_) => write!(formatter, "Text({text:?})"),
            Output::Failure(_) => write!(formatter, "Failure({text:?})"),
            Output::Warning { is_continued, .. } => {
                write!(formatter, "Warning {{ text: {text:?}, is_continued: {is_continued} }}")
            }
        }
    }
}

struct Sink {
    write: Box<dyn FnMut(Output<'_>) + Send>,
    room: usize,
}

#[derive(Clone, Default)]
pub struct SharedSink(Arc<Mutex<Option<Sink>>>);

impl SharedSink {
    fn connect(vm: &mut Vm) {
        let sink = vm.state::<SharedSink>().clone();
        sink.take_warnings(vm);
        if vm.state::<Granted>().0.contains(Rights::ISOLATES) {
            *vm.state() = sink.upbringing();
        }
        *vm.state() = Diversion(Some(Arc::new(move |text| sink.write(Output::Text(text)))));
    }

    fn write(&self, mut output: Output<'_>) {
        let mut sink = self.0.lock();
        let Some(Sink { write, room }) = &mut *sink else {
            // As with `print`, nobody hears of a failure.
            let _ = match output {
                Output::Text(text) => std::io::stdout().write_all(text),
                Output::Failure(text) => std::io::stderr().write_all(text),
                Output::Warning { .. } => Ok(()),
            };
            return;
        };
        let (Output::Text(text) | Output::Failure(text) | Output::Warning { text, .. }) = &mut output;
        *text = &text[..text.len().min(*room)];
        *room -= text.len();
        if !text.is_empty() {
            postpone_panic(|| write(output));
        }
    }

    fn take_warnings(&self, vm: &mut Vm) {
        let sink = self.clone();
        vm.set_warning_sink(Box::new(move |text, is_continued| sink.write(Output::Warning { text, is_continued })));
    }

    fn upbringing(&self) -> Upbringing {
        let sink = self.clone();
        Upbringing(Some(Arc::new(move |child| {
            sink.take_warnings(child);
            *child.state() = sink.clone();
        })))
    }

    pub fn clear(&self) {
        // Descendants may write for a moment longer.
        let sink = self.0.lock().replace(Sink { write: Box::new(|_| {}), room: 0 });
        drop(Guarded::new(sink));
    }
}

impl Lua {
    /// Sends `sink` the next `cap` bytes of output, and drops the rest. With no sink, text goes to the process's standard
    /// output, reports go to its standard error, and warnings are dropped.
    ///
    /// ```
    /// let (lua, (sender, receiver)) = (neap::Lua::new(), std::sync::mpsc::channel());
    /// lua.set_output(5, move |output| {
    ///     if let neap::Output::Text(text) = output {
    ///         sender.send(text.to_vec()).unwrap();
    ///     }
    /// })?;
    /// lua.load("print(1, 2) io.write('three')").exec()?;
    /// assert_eq!(receiver.try_iter().flatten().collect::<Vec<u8>>(), b"1\t2\nt");
    /// # Ok::<(), neap::Error>(())
    /// ```
    pub fn set_output(&self, cap: usize, sink: impl FnMut(Output<'_>) + Send + 'static) -> Result<()> {
        let replaced = self.enter(|entry| {
            entry.with_vm(Vm::connect_console);
            let shared = entry.state.sink.get_or_init(|| entry.with_vm(|vm| vm.state::<SharedSink>().clone()));
            Ok(shared.0.lock().replace(Sink { write: Box::new(sink), room: cap }))
        });
        replaced.map(drop)
    }
}
