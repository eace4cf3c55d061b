//! What an isolate knows of the family that it is in.

use super::channel::Channel;
use super::child::Herald;
use neap_vm::api::Call;
use neap_vm::{Interrupt, Vm};
use parking_lot::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

/// How long `os.exit` lets other isolates take to flush their files.
const EXIT_PATIENCE: Duration = Duration::from_millis(200);

/// What its members share, besides what the scheduler keeps for them.
#[derive(Default)]
struct Family {
    /// Ends the program, if the head is one.
    head: OnceLock<Option<Interrupt>>,
    exit_status: OnceLock<i32>,
    /// Those that have been in a message, and so may hold each other.
    channels: Mutex<Vec<Weak<Channel>>>,
}

/// In each isolate's state.
#[derive(Default)]
pub struct Lineage {
    family: Arc<Family>,
    /// Its own, if it is a child.
    pub herald: Option<Arc<Herald>>,
    /// It has fewer rights than its parent.
    pub is_sandbox: bool,
    pub wants_thread: bool,
}

impl Lineage {
    pub fn for_child(call: &mut Call<'_>, herald: Arc<Herald>, is_sandbox: bool) -> Lineage {
        let family = call.state::<Lineage>().family.clone();
        family.head.get_or_init(|| call.program_handle());
        Lineage { family, herald: Some(herald), is_sandbox, wants_thread: false }
    }

    pub fn note_travel(&self, channel: &Arc<Channel>) {
        if channel.has_travelled.load(Relaxed) || channel.has_travelled.swap(true, Relaxed) {
            return;
        }
        let mut channels = self.family.channels.lock();
        if channels.len() == channels.capacity() {
            channels.retain(|channel| channel.strong_count() > 0);
            let room = channels.len();
            channels.reserve(room);
        }
        channels.push(Arc::downgrade(channel));
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        self.channels.lock().iter().filter_map(Weak::upgrade).for_each(|channel| channel.empty());
    }
}

/// For `os.exit`. Tells whether that has been left to the head, which has the program's own files to finish.
pub fn prepare_exit(call: &mut Call<'_>, status: i32) -> bool {
    let lineage = call.state::<Lineage>();
    let Some(Some(head)) = lineage.family.head.get().filter(|_| lineage.herald.is_some()) else {
        call.outlive_descendants(EXIT_PATIENCE);
        return false;
    };
    lineage.family.exit_status.get_or_init(|| status);
    head.kill();
    true
}

/// The status, if a descendant has killed the program by calling `os.exit`.
pub fn requested_exit(vm: &mut Vm) -> Option<i32> {
    vm.state::<Lineage>().family.exit_status.get().copied()
}
