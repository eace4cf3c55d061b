//! Scratch vectors that an isolate keeps between calls, so that a short call allocates nothing.

use neap_vm::api::Call;

/// A larger vector goes back to the allocator.
const MAX_KEPT_BYTES: usize = 32 << 10;

struct Spare<T>(Vec<T>);

impl<T> Default for Spare<T> {
    fn default() -> Self {
        Spare(Vec::new())
    }
}

/// An empty vector, with whatever room the last one had.
#[inline]
pub fn take<T: Send + 'static>(call: &mut Call<'_>) -> Vec<T> {
    std::mem::take(&mut call.state::<Spare<T>>().0)
}

#[inline]
pub fn give_back<T: Send + 'static>(call: &mut Call<'_>, vector: &mut Vec<T>) {
    if vector.capacity() * size_of::<T>() <= MAX_KEPT_BYTES {
        vector.clear();
        std::mem::swap(&mut call.state::<Spare<T>>().0, vector);
    }
}
