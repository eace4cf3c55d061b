//! Keeps a new isolate small.

use std::cell::OnceCell;

/// A value that takes one word until it is first used.
pub struct OnDemand<T>(OnceCell<Box<T>>);

impl<T> Default for OnDemand<T> {
    fn default() -> OnDemand<T> {
        OnDemand(OnceCell::new())
    }
}

impl<T> OnDemand<T> {
    #[inline(always)]
    pub fn if_made(&self) -> Option<&T> {
        self.0.get().map(Box::as_ref)
    }

    #[inline(always)]
    pub fn if_made_mut(&mut self) -> Option<&mut T> {
        self.0.get_mut().map(Box::as_mut)
    }
}

impl<T: Default> std::ops::Deref for OnDemand<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.0.get_or_init(Box::default)
    }
}

impl<T: Default> std::ops::DerefMut for OnDemand<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        self.0.get_or_init(Box::default);
        self.0.get_mut().expect("it has just been made")
    }
}
