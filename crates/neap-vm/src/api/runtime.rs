//! The isolate around a built-in: its tables, code, collector and warnings.

use super::{Call, Collection, Continuation, Flow, Result, Table, Value};
use crate::Statistics;
use crate::heap::Phase;
use crate::tier::Shared;
use neap_compiler::Function;
use std::any::Any;
use std::sync::Arc;

impl<'h> Call<'h> {
    pub fn globals(&self) -> Table<'h> {
        Table::new(self.vm.globals)
    }

    /// For the libraries' own Lua values. Scripts reach it only through `debug`.
    pub fn registry(&mut self) -> Table<'h> {
        Table::new(*self.vm.registry.get_or_insert_with(|| self.vm.heap.table(0, 0)))
    }

    /// The registry's table under this key, made on first use.
    #[inline]
    pub fn registered(&mut self, key: &'static str, make: impl FnOnce(&mut Self) -> Table<'h>) -> Table<'h> {
        self.registry().get_field(self, key).as_table().unwrap_or_else(|| {
            let table = make(self);
            self.registry().set_field(self, key, table);
            table
        })
    }

    /// `package.loaded`
    pub fn loaded(&mut self) -> Table<'h> {
        Table::new(*self.vm.loaded.get_or_insert_with(|| self.vm.heap.table(0, 0)))
    }

    /// The isolate's own `T`, made on first use.
    #[inline]
    pub fn state<T: Any + Send + Default>(&mut self) -> &mut T {
        self.vm.state()
    }

    pub fn statistics(&self) -> Statistics {
        self.vm.statistics()
    }

    /// As [`Vm::end_recording`](crate::Vm::end_recording), for a built-in that ends the process.
    pub fn end_recording(&mut self) -> crate::Recorded {
        self.vm.end_recording()
    }

    /// A closure of a chunk from `neap_compiler`. Its first upvalue is `environment`. It belongs to the library of
    /// the Lua function that loads it.
    pub fn load(&mut self, chunk: Arc<Function>, environment: Value<'h>) -> Value<'h> {
        let closure = self.vm.heap.load(Shared::new(chunk), environment.raw);
        let home = self.calling_proto().and_then(|loader| loader.library());
        self.vm.heap.libraries.set_home(&closure.proto.chunk, home);
        Value::new(closure.into())
    }

    /// The code of a Lua function, to outlast it.
    pub fn shared_code_of(&self, function: Value<'h>) -> Option<Arc<Function>> {
        function.raw.as_closure().map(|closure| closure.proto.shared.function.clone())
    }

    /// The running thread's traceback, from `level` down.
    pub fn traceback(&mut self, level: usize) -> Vec<u8> {
        let frames = self.frame().walk().filter(|frame| frame.is_visible()).skip(level);
        self.vm.charging(|vm| vm.traceback(frames))
    }

    pub fn connect_console(&mut self) {
        self.vm.connect_console();
    }

    pub fn warn(&mut self, piece: &[u8], is_continued: bool) {
        if let Some(sink) = &mut self.vm.warnings {
            sink(piece, is_continued);
        }
    }

    /// Collects, runs the finalizers that are due, and goes on with `then`.
    pub fn collect_then(&mut self, collection: Collection, then: Continuation) -> Result<Flow> {
        self.vm.requested_collection = Some(collection);
        self.pause_then(then)
    }

    /// How many cycles have been swept to their end.
    pub fn ended_cycles(&self) -> u64 {
        self.vm.heap.pacing.cycles - u64::from(self.vm.heap.pacing.phase == Phase::Sweeping)
    }

    /// False under a host function whose native frames hold objects.
    pub fn may_collect(&self) -> bool {
        self.vm.may_collect
    }

    /// Whether the collector is between two cycles.
    pub fn is_collector_idle(&self) -> bool {
        self.vm.heap.pacing.phase == Phase::Idle
    }

    /// Whether this built-in runs under a finalizer.
    pub fn is_in_finalizer(&self) -> bool {
        self.vm.thread.chain().any(|t| Some(t) == self.vm.finalizer)
    }

    /// Queues every object that has a finalizer, newest first, as closing the isolate does. They run at the next pause.
    /// Objects that get one after that are never finalized.
    pub(super) fn finalize_all(&mut self) {
        #[derive(Default)]
        struct IsClosing(bool);
        if std::mem::replace(&mut self.state::<IsClosing>().0, true) {
            return;
        }
        self.vm.heap.finalizers.make_all_due();
    }

    pub fn heap_bytes(&self) -> usize {
        self.vm.heap.bytes_in_use()
    }

    pub fn is_collector_running(&self) -> bool {
        !self.vm.heap.pacing.is_stopped
    }

    pub fn set_collector_running(&mut self, is_running: bool) {
        self.vm.heap.pacing.is_stopped = !is_running;
    }

    /// Sets the size at which a cycle starts, in percent of the live data, and gives the old setting.
    pub fn replace_collector_pause(&mut self, percent: usize) -> usize {
        std::mem::replace(&mut self.vm.heap.pacing.pause, percent)
    }
}
