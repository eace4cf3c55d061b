//! Roots that several handles have, because they were cloned where the machine could not make another.

use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::OnceLock;

/// For each, how many handles there are besides the first.
#[derive(Default)]
pub struct Shares(OnceLock<Box<Mutex<BTreeMap<u32, usize>>>>);

impl Shares {
    #[cold]
    pub fn add_one(&self, root: u32) {
        *self.0.get_or_init(Box::default).lock().entry(root).or_default() += 1;
    }

    /// False if the handle was the root's last.
    #[inline(always)]
    pub fn end_one(&self, root: u32) -> bool {
        #[cold]
        fn end(shares: &Mutex<BTreeMap<u32, usize>>, root: u32) -> bool {
            let mut shares = shares.lock();
            let others = shares.remove(&root);
            shares.extend(others.filter(|count| *count > 1).map(|count| (root, count - 1)));
            others.is_some()
        }
        self.0.get().is_some_and(|shares| end(shares, root))
    }
}
