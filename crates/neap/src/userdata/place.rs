//! Where a Rust value lives while an isolate holds it, and who is borrowing it.
//!
//! U1. Every borrow begins under the isolate's lock. One that also ends there is counted with plain loads and stores, so a
//!     method call takes no atomic step. A guard may end anywhere, so guards have a count of their own.
//! U2. A scope's loan is only ever borrowed the first way, and never across a pause. So it is free when the scope ends.

use crate::{Error, Result};
use std::cell::{Cell, UnsafeCell};
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering};

/// In a count of borrowers.
const EXCLUSIVE: isize = -1;

pub enum Content<T> {
    Owned(T),
    Lent { data: NonNull<T>, is_mutable: bool },
    Gone,
}

pub struct Place<T> {
    locked_borrows: Cell<isize>,
    guards: AtomicIsize,
    content: UnsafeCell<Content<T>>,
}

// SAFETY: by U1 the lock covers `locked_borrows`, and the counts keep the rules of a read-write lock for the content.
unsafe impl<T: Send + Sync> Send for Place<T> {}
// SAFETY: as above.
unsafe impl<T: Send + Sync> Sync for Place<T> {}

/// Shared access to a userdata's value. It may be held across a wait: whoever needs to change the value meanwhile gets
/// an error.
pub struct UserDataRef<T>(Arc<Place<T>>);

/// The same, for exclusive access.
pub struct UserDataRefMut<T>(Arc<Place<T>>);

struct Borrowing<'a>(&'a Cell<isize>, isize);

impl Drop for Borrowing<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.set(self.1);
    }
}

/// For each of these, the caller must hold the lock of the place's isolate, and not pause until it returns.
impl<T> Place<T> {
    pub fn new(content: Content<T>) -> Arc<Place<T>> {
        Arc::new(Place { locked_borrows: Cell::new(0), guards: AtomicIsize::new(0), content: UnsafeCell::new(content) })
    }

    /// Gives the value's address, and whether it is its own.
    #[inline(always)]
    unsafe fn admit(&self, is_exclusive: bool) -> Result<(NonNull<T>, bool)> {
        let (locked, guards) = (self.locked_borrows.get(), self.guards.load(Ordering::Acquire));
        if is_exclusive && locked | guards != 0 {
            return Err(Error::UserDataBorrowMutError);
        } else if locked | guards < 0 {
            return Err(Error::UserDataBorrowError);
        }
        // SAFETY: the counts have just allowed this kind of reference.
        unsafe {
            if is_exclusive && let Content::Owned(value) = &mut *self.content.get() {
                return Ok((value.into(), true));
            }
            match &*self.content.get() {
                Content::Owned(value) => Ok((value.into(), true)),
                Content::Lent { is_mutable: false, .. } if is_exclusive => Err(Error::UserDataBorrowMutError),
                Content::Lent { data, .. } => Ok((*data, false)),
                Content::Gone => Err(Error::UserDataDestructed),
            }
        }
    }

    #[inline(always)]
    pub unsafe fn with<R>(&self, run: impl FnOnce(&T) -> R) -> Result<R> {
        // SAFETY: the caller's duty.
        let (data, _) = unsafe { self.admit(false) }?;
        let _borrowing = Borrowing(&self.locked_borrows, self.locked_borrows.replace(self.locked_borrows.get() + 1));
        // SAFETY: it is counted, and by U2 a loan outlasts it.
        Ok(run(unsafe { data.as_ref() }))
    }

    #[inline(always)]
    pub unsafe fn with_mut<R>(&self, run: impl FnOnce(&mut T) -> R) -> Result<R> {
        // SAFETY: the caller's duty.
        let (mut data, _) = unsafe { self.admit(true) }?;
        let _borrowing = Borrowing(&self.locked_borrows, self.locked_borrows.replace(EXCLUSIVE));
        // SAFETY: as in `with`.
        Ok(run(unsafe { data.as_mut() }))
    }

    unsafe fn add_guard(self: &Arc<Self>, is_exclusive: bool) -> Result<Arc<Self>> {
        // SAFETY: the caller's duty.
        if !unsafe { self.admit(is_exclusive) }?.1 {
            return Err(Error::runtime("a userdata that a scope has lent can be borrowed only for a closure"));
        }
        self.guards.fetch_add(if is_exclusive { EXCLUSIVE } else { 1 }, Ordering::Relaxed);
        Ok(self.clone())
    }

    pub unsafe fn guard(self: &Arc<Self>) -> Result<UserDataRef<T>> {
        // SAFETY: the caller's duty.
        unsafe { self.add_guard(false) }.map(UserDataRef)
    }

    pub unsafe fn guard_mut(self: &Arc<Self>) -> Result<UserDataRefMut<T>> {
        // SAFETY: the caller's duty.
        unsafe { self.add_guard(true) }.map(UserDataRefMut)
    }

    /// Ends a loan. False if it is in use.
    pub unsafe fn revoke(&self) -> bool {
        let is_free = self.locked_borrows.get() == 0;
        if is_free {
            // SAFETY: a loan has no guards.
            unsafe { *self.content.get() = Content::Gone };
        }
        is_free
    }
}

impl<T> UserDataRefMut<T> {
    pub(crate) fn take(self) -> T {
        // SAFETY: it is the only borrower, and it ends here.
        let Content::Owned(value) = (unsafe { self.0.content.get().replace(Content::Gone) }) else { unreachable!() };
        value
    }
}

macro_rules! guards {
    ($($guard:ident $count:expr,)*) => {$(
        impl<T> Deref for $guard<T> {
            type Target = T;

            #[inline]
            fn deref(&self) -> &T {
                // SAFETY: the guard is counted.
                let Content::Owned(value) = (unsafe { &*self.0.content.get() }) else { unreachable!("it was owned") };
                value
            }
        }

        impl<T> Drop for $guard<T> {
            #[inline]
            fn drop(&mut self) {
                self.0.guards.fetch_sub($count, Ordering::Release);
            }
        }

        impl<T: std::fmt::Debug> std::fmt::Debug for $guard<T> {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                (**self).fmt(formatter)
            }
        }

        impl<T: std::fmt::Display> std::fmt::Display for $guard<T> {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                (**self).fmt(formatter)
            }
        }
    )*};
}

guards! {
    UserDataRef 1,
    UserDataRefMut EXCLUSIVE,
}

impl<T> DerefMut for UserDataRefMut<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the guard is counted as the only one.
        let Content::Owned(value) = (unsafe { &mut *self.0.content.get() }) else { unreachable!("it was owned") };
        value
    }
}
