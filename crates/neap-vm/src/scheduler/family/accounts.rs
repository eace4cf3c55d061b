//! How descendants count against the limits of an isolate, or of one of a host's calls.
//!
//! Each such limit has an *account*, which its owner and all below it bring up to date at every turn. An isolate with
//! no limit above it keeps no books, and so shares no counter with any other thread.
//!
//! Nobody is woken when an account runs out. Whoever is spending dies of it, which wakes the task that keeps it, and
//! that task's turn starts with a look at the account.

use crate::Vm;
use crate::api::Call;
use crate::scheduler::Limits;
use crate::scheduler::host::limits::{Allowance, earliest};
use crate::trap::Collection;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

/// Each costs every turn of every isolate below it a little.
const MAX_NESTED_ACCOUNTS: usize = 200;
/// What an isolate takes besides its heap.
const ISOLATE_BYTES: usize = 8 << 10;
/// Messages smaller than this are counted only under a limit.
const NOTICED_BYTES: usize = 4 << 10;
/// Garbage of this fraction of a shared limit is collected before others can suffer from it.
const GARBAGE_DIVISOR: usize = 16;

#[derive(Default)]
struct Account {
    reductions_left: AtomicI64,
    memory: AtomicUsize,
    owner_bytes: AtomicUsize,
    /// Those of the descendants, and of the messages that they have sent.
    guest_bytes: AtomicUsize,
}

/// An account as its owner sees it.
pub struct Share {
    account: Arc<Account>,
    /// As they were when it last looked.
    left: i64,
    spent: u64,
}

impl Share {
    fn new(allowance: &Allowance) -> Share {
        let mut share = Share { account: Arc::default(), left: 0, spent: 0 };
        share.restart(allowance);
        share
    }

    fn restart(&mut self, allowance: &Allowance) {
        (self.left, self.spent) = (i64::try_from(allowance.left()).unwrap_or(i64::MAX), allowance.spent);
        self.account.reductions_left.store(self.left, Relaxed);
        self.account.memory.store(allowance.memory, Relaxed);
    }

    /// Gives the account's limit on memory, and how much of that others hold.
    fn settle(&mut self, allowance: &mut Allowance, bytes: usize) -> (usize, usize) {
        let own = (allowance.spent - self.spent) as i64;
        let before = self.account.reductions_left.fetch_sub(own, Relaxed);
        allowance.spent += (self.left - before).max(0) as u64;
        (self.left, self.spent) = (before - own, allowance.spent);
        self.account.owner_bytes.store(bytes, Relaxed);
        (allowance.memory, self.account.guest_bytes.load(Relaxed))
    }
}

/// Where an isolate's messages are counted for as long as they are on their way, which may be after its end.
#[derive(Default)]
struct Ledger {
    above: Vec<Arc<Account>>,
    message_bytes: AtomicUsize,
}

impl Ledger {
    fn replace(&self, old_bytes: usize, new_bytes: usize) {
        for account in self.above.iter().filter(|_| old_bytes != new_bytes) {
            account.guest_bytes.fetch_add(new_bytes.wrapping_sub(old_bytes), Relaxed);
        }
    }
}

/// Counts a message against its sender's memory until it is dropped.
pub struct Postage {
    ledger: Arc<Ledger>,
    bytes: usize,
}

impl Drop for Postage {
    fn drop(&mut self) {
        self.ledger.message_bytes.fetch_sub(self.bytes, Relaxed);
        self.ledger.replace(self.bytes, 0);
    }
}

#[derive(Default)]
pub struct Books {
    ledger: Arc<Ledger>,
    /// Whether it has limits of its own, or may get some.
    is_limited: bool,
    /// Made for its first child.
    own: Option<Share>,
    /// What the accounts above have been told of.
    told_reductions: u64,
    told_bytes: usize,
    /// What the heap has been told of.
    message_bytes: usize,
    /// The heap's least size since it was last collected for others' sake.
    tidy_bytes: usize,
}

impl Books {
    pub fn of_head(is_limited: bool) -> Books {
        let mut books = Books::default();
        books.is_limited = is_limited;
        books
    }

    pub fn are_kept(&self) -> bool {
        self.is_limited || !self.ledger.above.is_empty()
    }

    /// The isolate's own limits have been replaced.
    pub fn restart(&mut self, allowance: &Allowance) {
        self.is_limited = true;
        self.own.iter_mut().for_each(|own| own.restart(allowance));
    }

    fn tell(&mut self, bytes: usize) {
        self.ledger.replace(std::mem::replace(&mut self.told_bytes, bytes), bytes);
    }
}

impl Drop for Books {
    fn drop(&mut self) {
        self.tell(0);
    }
}

/// The limits that a child gets as they are.
pub struct Inherited {
    pub deadline: Option<Instant>,
    pub memory: Option<usize>,
}

impl Vm {
    pub(crate) fn open_books_for_child(&mut self, limits: &Limits, is_daemon: bool) -> Option<(Books, Inherited)> {
        self.member();
        self.settle_accounts();
        let (calls, books) = (&mut self.scheduler.calls, &mut self.scheduler.member.as_mut()?.books);
        let (mut above, mut deadline) = (books.ledger.above.clone(), calls.isolate.deadline);
        if books.is_limited {
            above.push(books.own.get_or_insert_with(|| Share::new(&calls.isolate)).account.clone());
        }
        if let Some(call) = calls.running_mut().filter(|_| !is_daemon) {
            above.push(call.share.get_or_insert_with(|| Box::new(Share::new(&call.allowance))).account.clone());
            deadline = earliest(deadline, call.allowance.deadline);
        }
        if above.len() > MAX_NESTED_ACCOUNTS {
            return None;
        }
        let memory = above.iter().map(|account| account.memory.load(Relaxed)).filter(|bytes| *bytes < usize::MAX).min();
        let mut books = Books::of_head(limits.reductions.is_some() || limits.memory.is_some());
        books.ledger = Arc::new(Ledger { above, ..Ledger::default() });
        books.tell(2 * ISOLATE_BYTES);
        self.share_limits();
        self.heap.watch_limit();
        Some((books, Inherited { deadline, memory }))
    }

    #[inline(always)]
    pub(crate) fn share_limits(&mut self) {
        if self.scheduler.member.is_some() {
            self.settle_with_family();
        }
    }

    #[inline(never)]
    fn settle_with_family(&mut self) {
        self.count_messages();
        if !self.member().books.are_kept() {
            return;
        }
        self.settle_accounts();
        let (bytes, spent) = (self.heap.bytes_in_use(), self.heap.meter.spent());
        let (calls, Some(member)) = (&mut self.scheduler.calls, &mut self.scheduler.member) else { return };
        let books = &mut member.books;
        books.tidy_bytes = books.tidy_bytes.min(bytes);
        books.tell(ISOLATE_BYTES + bytes.saturating_sub(books.message_bytes));
        let due = (spent - std::mem::replace(&mut books.told_reductions, spent)) as i64;
        // The least that any account leaves for this heap.
        let mut room = i128::MAX;
        let mut consider = |(limit, others): (usize, usize)| room = room.min(limit as i128 - others as i128);
        for account in &books.ledger.above {
            if account.reductions_left.fetch_sub(due, Relaxed) <= due {
                calls.isolate.exhaust();
            }
            let held = account.owner_bytes.load(Relaxed) + account.guest_bytes.load(Relaxed);
            consider((account.memory.load(Relaxed), held.saturating_sub(bytes)));
        }
        if let Some(own) = &mut books.own {
            consider(own.settle(&mut calls.isolate, bytes));
        }
        if let Some(call) = calls.running_mut()
            && let Some(share) = &mut call.share
        {
            consider(share.settle(&mut call.allowance, bytes));
        }
        self.apply_limits();
        let limit = &mut self.heap.limit;
        limit.elsewhere = if limit.bytes == usize::MAX { 0 } else { (limit.bytes as i128 - room).max(0) as usize };
        self.heap.stop_at_limit();
    }

    /// Its messages count as a part of its heap, so that the collector comes for the channels that hold them.
    fn count_messages(&mut self) {
        let books = &mut self.member().books;
        let bytes = books.ledger.message_bytes.load(Relaxed);
        match std::mem::replace(&mut books.message_bytes, bytes) {
            before if before < bytes => self.heap.note_allocated(bytes - before),
            before => self.heap.note_freed(before - bytes),
        }
    }

    /// No isolate can collect another's garbage, and one that rests does not collect its own.
    fn is_untidy(&mut self, has_children: bool) -> bool {
        let (limit, bytes) = (self.heap.limit.bytes, self.heap.bytes_in_use());
        let books = &mut self.member().books;
        let is_shared = has_children || books.ledger.above.iter().any(|above| above.memory.load(Relaxed) < usize::MAX);
        let is_untidy = is_shared && bytes.saturating_sub(books.tidy_bytes) > limit / GARBAGE_DIVISOR;
        if is_untidy {
            books.tidy_bytes = bytes;
        }
        is_untidy
    }

    /// Before it rests.
    pub(crate) fn tidy_for_family(&mut self) {
        let has_children = self.member().books.own.as_ref().is_some_and(|own| Arc::strong_count(&own.account) > 1);
        if self.member().books.are_kept() && self.is_untidy(has_children) {
            self.collect(Collection::Full);
        }
        self.share_limits();
    }
}

impl Call<'_> {
    /// Whether to collect before spawning a child, which the garbage would count against.
    pub fn is_too_untidy_for_child(&mut self) -> bool {
        self.vm.is_untidy(true)
    }

    /// For a message of this size. If that passes a limit, the next check raises.
    #[inline]
    pub fn postage(&mut self, bytes: usize) -> Option<Postage> {
        let books = &self.vm.member().books;
        if bytes < NOTICED_BYTES && !books.are_kept() {
            return None;
        }
        let ledger = books.ledger.clone();
        ledger.message_bytes.fetch_add(bytes, Relaxed);
        ledger.replace(0, bytes);
        self.vm.count_messages();
        Some(Postage { ledger, bytes })
    }
}
