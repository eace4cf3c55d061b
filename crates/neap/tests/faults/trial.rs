//! One run of a script with one fault, and what must hold afterwards.

use neap::{
    AsyncCall, ClockKind, CompiledChunk, Function, Limits, LocalLua, LuaOptions, Rights, Table, UserData,
    UserDataMethods,
};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

pub type Verdict<T = ()> = Result<T, Box<dyn std::error::Error>>;

const PATIENCE: Duration = Duration::from_secs(30);
/// Longer than the timeout in `setup.lua`.
const LONG_TIME: Duration = Duration::from_secs(2_000_000);
const STEP_REDUCTIONS: u64 = 100_000;
const LIMIT_STEP_BYTES: usize = 512;
/// Queues and caches keep the size that they have had.
const SLACK_BYTES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    #[cfg(debug_assertions)]
    Allocation,
    MemoryLimit,
    ReductionLimit,
    DropCall,
    KillCall,
    CancelTask,
    KillTask,
    TimeOut,
    CancelAll,
    KillAll,
    DropIsolate,
}

impl Fault {
    pub const ALL: &[Fault] = &[
        #[cfg(debug_assertions)]
        Fault::Allocation,
        Fault::MemoryLimit,
        Fault::ReductionLimit,
        Fault::DropCall,
        Fault::KillCall,
        Fault::CancelTask,
        Fault::KillTask,
        Fault::TimeOut,
        Fault::CancelAll,
        Fault::KillAll,
        Fault::DropIsolate,
    ];
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct History {
    closes: u32,
    is_dropped: bool,
}

/// What has become of each guard.
#[derive(Clone, Default)]
struct Ledger(Arc<Mutex<Vec<History>>>);

struct Guard(Ledger, usize);

impl Ledger {
    fn guard(&self) -> Guard {
        let mut histories = self.0.lock().unwrap();
        histories.push(History::default());
        Guard(self.clone(), histories.len() - 1)
    }

    fn closes(&self) -> Vec<u32> {
        self.0.lock().unwrap().iter().map(|history| history.closes).collect()
    }

    fn check_all_dropped(&self) -> Verdict {
        let kept = self.0.lock().unwrap().iter().position(|history| !history.is_dropped);
        kept.map_or(Ok(()), |number| Err(format!("guard {number} was never dropped").into()))
    }
}

impl Guard {
    fn close(&self) -> neap::Result<()> {
        self.0.0.lock().unwrap()[self.1].closes += 1;
        Ok(())
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.0.0.lock().unwrap()[self.1].is_dropped = true;
    }
}

impl UserData for Guard {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_method("__close", |_, guard, ()| guard.close());
        methods.add_method("close", |_, guard, ()| guard.close());
    }
}

pub fn socket_path() -> String {
    format!("{}/neap-faults-{}", std::env::temp_dir().display(), std::process::id())
}

fn require(condition: bool, problem: impl FnOnce() -> String) -> Verdict {
    if condition { Ok(()) } else { Err(problem().into()) }
}

/// An isolate with the script loaded, and the functions of `setup.lua`.
struct Rig {
    lua: LocalLua,
    controls: Table,
    /// Guards that scripts hold in `<close>` variables, and those that are only to be dropped.
    guards: Ledger,
    tokens: Ledger,
}

impl Rig {
    fn new(script: &CompiledChunk, setup: &CompiledChunk, options: LuaOptions) -> neap::Result<Rig> {
        let lua = LocalLua::new_with(options.grant(Rights::all()).clock(ClockKind::Manual));
        let (guards, tokens, globals) = (Ledger::default(), Ledger::default(), lua.globals());
        neap::Lua::set_output(&lua, 0, |_| {})?;
        let (own, for_tokens, for_futures, for_fibers) =
            (guards.clone(), tokens.clone(), tokens.clone(), tokens.clone());
        globals.set("socket_path", socket_path())?;
        globals.set("guard", lua.create_function(move |_, ()| Ok(own.guard()))?)?;
        globals.set("token", lua.create_function(move |_, ()| Ok(for_tokens.guard()))?)?;
        globals.set("plainly", lua.create_function(|_, function: Function| function.call::<String>(()))?)?;
        let split = |_: &LocalLua, text: String| Ok(text.split(' ').map(String::from).collect::<Vec<_>>());
        globals.set("split", lua.create_function(split)?)?;
        let later = lua.create_async_function(move |lua, function: Function| {
            let token = for_futures.guard();
            async move {
                let _held = token;
                lua.next_step().await?;
                function.call_async::<String>(()).await
            }
        })?;
        globals.set("later", later)?;
        let on_fiber = lua.create_fiber_function(move |lua, function: Function| {
            let _held = for_fibers.guard();
            lua.wait(lua.next_step())??;
            function.call::<String>(())
        })?;
        globals.set("on_fiber", on_fiber)?;
        let controls = lua.load(setup).call(lua.load(script).interleaved().into_function()?)?;
        Ok(Rig { lua, controls, guards, tokens })
    }

    fn start(&self, limits: Limits) -> neap::Result<AsyncCall<String>> {
        self.controls.get::<Function>("run")?.call_async(()).with_limits(limits).start()
    }

    fn control(&self, name: &str) -> neap::Result<bool> {
        self.controls.get::<Function>(name)?.call(())
    }

    /// Steps until `look` gives something. It says how many reductions the next step may take otherwise.
    fn drive<T>(&self, mut look: impl FnMut() -> Result<T, u64>) -> Verdict<T> {
        let (start, mut idle_steps) = (Instant::now(), 0);
        loop {
            let budget = match look() {
                Ok(outcome) => return Ok(outcome),
                Err(budget) => budget,
            };
            require(start.elapsed() < PATIENCE, || format!("it hangs:\n{}", self.lua.dump_tasks().unwrap()))?;
            let before = self.lua.usage()?.reductions;
            if !self.lua.step(budget)? {
                self.lua.advance_clock(Duration::from_millis(1))?;
            }
            idle_steps = if self.lua.usage()?.reductions == before { idle_steps + 1 } else { 0 };
            if idle_steps > 3 {
                std::thread::sleep(Duration::from_micros(20));
            }
        }
    }

    fn finish(&self, call: &mut AsyncCall<String>) -> Verdict<neap::Result<String>> {
        self.drive(|| call.try_take().ok_or(STEP_REDUCTIONS))
    }

    fn run_whole(&self) -> Verdict<String> {
        Ok(self.finish(&mut self.start(Limits::new())?)??)
    }

    fn settle(&self) -> Verdict {
        let mut rest = std::pin::pin!(self.lua.run());
        let mut context = std::task::Context::from_waker(std::task::Waker::noop());
        Ok(self.drive(|| match rest.as_mut().poll(&mut context) {
            std::task::Poll::Ready(outcome) => Ok(outcome),
            std::task::Poll::Pending => Err(STEP_REDUCTIONS),
        })??)
    }

    fn live_bytes(&self) -> Verdict<usize> {
        self.settle()?;
        self.control("forget")?;
        (0..3).try_for_each(|_| self.lua.gc_collect())?;
        Ok(self.lua.used_memory())
    }
}

/// A script in one mode, and what it does when left alone.
pub struct Subject {
    script: CompiledChunk,
    setup: CompiledChunk,
    options: LuaOptions,
    answer: String,
    reductions: u64,
    live_bytes: usize,
}

impl Subject {
    pub fn new(name: &str, script: CompiledChunk, options: LuaOptions) -> Subject {
        let setup = CompiledChunk::new("=setup", include_str!("setup.lua")).unwrap();
        let rig = Rig::new(&script, &setup, options.clone()).unwrap();
        let answer = rig.run_whole().unwrap_or_else(|error| panic!("{name}: {error}"));
        let reductions = rig.lua.usage().unwrap().reductions;
        assert_eq!(rig.run_whole().unwrap(), answer, "{name}");
        assert!(rig.guards.closes().iter().all(|&closes| closes == 1), "{name}");
        Subject { live_bytes: rig.live_bytes().unwrap(), script, setup, options, answer, reductions }
    }

    fn rig(&self, options: LuaOptions) -> neap::Result<Rig> {
        Rig::new(&self.script, &self.setup, options)
    }

    /// How many places the fault can have.
    pub fn points(&self, fault: Fault) -> u64 {
        let rig = self.rig(self.options.clone()).unwrap();
        match fault {
            #[cfg(debug_assertions)]
            Fault::Allocation => {
                rig.lua.fail_allocation(Some(u32::MAX)).unwrap();
                rig.run_whole().unwrap();
                (u32::MAX - rig.lua.fail_allocation(None).unwrap().unwrap()).into()
            }
            Fault::MemoryLimit => {
                let (_, usage) = rig.lua.measure(|| rig.run_whole().unwrap()).unwrap();
                usage.allocated_bytes / LIMIT_STEP_BYTES as u64
            }
            _ => self.reductions,
        }
    }

    pub fn suffer(&self, fault: Fault, point: u64) -> Verdict {
        let rig = match fault {
            #[cfg(debug_assertions)]
            Fault::Allocation => self.limit(Limits::new(), "memory", |lua, is_on| {
                lua.fail_allocation(is_on.then_some(point as u32)).map(drop)
            })?,
            Fault::MemoryLimit => self.limit(Limits::new(), "memory", |lua, is_on| {
                let bytes = lua.used_memory() / 2 + point as usize * LIMIT_STEP_BYTES;
                lua.set_memory_limit(if is_on { bytes } else { 0 }).map(drop)
            })?,
            Fault::ReductionLimit => self.limit(Limits::new().reductions(point), "reductions", |_, _| Ok(()))?,
            _ => self.interrupt(fault, point)?,
        };
        if fault != Fault::DropIsolate {
            let answer = rig.run_whole().map_err(|error| format!("the next call fails: {error}"))?;
            require(answer == self.answer, || format!("the next call gives {answer}\ninstead of {}", self.answer))?;
            let bytes = rig.live_bytes()?;
            require(bytes <= self.live_bytes + SLACK_BYTES, || format!("{bytes} bytes live, not {}", self.live_bytes))?;
            rig.guards.check_all_dropped()?;
            rig.tokens.check_all_dropped()?;
        }
        let ledgers = [rig.guards.clone(), rig.tokens.clone()];
        drop(rig);
        ledgers.iter().try_for_each(|ledger| {
            require(ledger.closes().iter().all(|&closes| closes <= 1), || {
                format!("closed twice: {:?}", ledger.closes())
            })?;
            ledger.check_all_dropped()
        })
    }

    /// The call gives the right answer, or an error that names the cause.
    fn check_outcome(&self, outcome: neap::Result<String>, causes: &[&str]) -> Verdict {
        let text = outcome.unwrap_or_else(|error| error.to_string());
        require(text == self.answer || causes.iter().any(|cause| text.contains(cause)), || format!("it gives {text}"))
    }

    fn limit(&self, limits: Limits, cause: &str, switch: impl Fn(&LocalLua, bool) -> neap::Result<()>) -> Verdict<Rig> {
        let rig = self.rig(self.options.clone())?;
        let mut call = rig.start(limits)?;
        switch(&rig.lua, true)?;
        let outcome = rig.finish(&mut call)?;
        switch(&rig.lua, false)?;
        rig.settle()?;
        self.check_outcome(outcome, &[cause])?;
        Ok(rig)
    }

    fn interrupt(&self, fault: Fault, point: u64) -> Verdict<Rig> {
        let rig = self.rig(self.options.clone().slice(1))?;
        let (mut call, first) = (rig.start(Limits::new())?, rig.lua.usage()?.reductions);
        let early = rig.drive(|| match (point + first).saturating_sub(rig.lua.usage().unwrap().reductions) {
            0 => Ok(call.try_take()),
            left => call.try_take().map(Some).ok_or(left.div_ceil(2)),
        })?;
        if let Some(outcome) = early {
            return self.check_outcome(outcome, &[]).map(|()| rig);
        }
        let (before, mut call) = (rig.guards.closes(), Some(call));
        match fault {
            Fault::DropIsolate => return Ok(rig),
            Fault::DropCall => call = None,
            Fault::KillCall => call.take().unwrap().kill(),
            Fault::CancelTask => drop(rig.control("cancel")?),
            Fault::KillTask => drop(rig.control("kill")?),
            Fault::TimeOut => rig.lua.advance_clock(LONG_TIME)?,
            Fault::CancelAll => rig.lua.interrupt_handle()?.cancel(),
            _ => rig.lua.interrupt_handle()?.kill(),
        }
        if let Some(call) = &mut call {
            self.check_outcome(rig.finish(call)?, &["cancelled", "killed", "timeout"])?;
        }
        rig.settle()?;
        let after = rig.guards.closes();
        match fault {
            Fault::KillCall | Fault::KillAll => {
                require(after == before, || format!("it went on: {before:?} {after:?}"))?
            }
            Fault::KillTask => {}
            _ => require(after.iter().all(|&closes| closes == 1), || format!("not all were closed: {after:?}"))?,
        }
        Ok(rig)
    }
}
