//! One link between two stacks: it holds the side that is not running, and a switch swaps the two.

use crate::arch::{self, Registers};
use crate::checkers;
#[cfg(asan)]
use crate::checkers::asan;
use crate::stack::Bounds;
use std::cell::UnsafeCell;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// The first function on a stack, given the word of the first switch. It begins with [`Context::begin`], and leaves by
/// [`Context::end`].
pub(crate) type Entry = unsafe extern "C" fn(*const Context, usize);

#[repr(C)]
pub(crate) struct Context {
    registers: UnsafeCell<Registers>,
    /// The limit and size of the stack that is not running.
    #[cfg(asan)]
    other_stack: [std::cell::Cell<usize>; 2],
}

impl Context {
    /// A context that will live at `address`, and start `entry` at the top of `bounds`.
    #[inline(always)]
    pub fn new(address: usize, bounds: Bounds, entry: Entry) -> Context {
        let pc = arch::root as *const () as usize;
        Context {
            registers: UnsafeCell::new(Registers { frame: address, pc, sp: bounds.top, base: entry as usize }),
            #[cfg(asan)]
            other_stack: [bounds.limit.into(), (bounds.top - bounds.limit).into()],
        }
    }

    /// The stack pointer of the side that is not running.
    #[inline(always)]
    pub fn sp(&self) -> usize {
        // SAFETY: only this thread has the registers, and no reference to them is ever kept.
        unsafe { (*self.registers.get()).sp }
    }

    /// Runs the other side until it switches back.
    ///
    /// # Safety
    /// The caller is this context's running side. The other has not ended, and its stack is as it left it.
    #[inline(always)]
    pub unsafe fn switch(&self, word: usize) -> usize {
        #[cfg(asan)]
        let mut fake_stack = 0;
        // SAFETY: the caller's promise is what `exchange` needs.
        unsafe {
            #[cfg(asan)]
            self.announce_leaving(&raw mut fake_stack);
            let word = arch::exchange(self.registers.get(), word);
            #[cfg(asan)]
            self.announce_arrival(fake_stack);
            word
        }
    }

    #[inline(always)]
    pub fn begin(&self) {
        #[cfg(asan)]
        self.announce_arrival(0);
    }

    /// Switches for the last time.
    ///
    /// # Safety
    /// As for [`Context::switch`], and nothing on this stack needs dropping. Nobody may switch back.
    #[inline(always)]
    pub unsafe fn end(&self, word: usize) {
        let registers = self.registers.get();
        #[cfg(asan)]
        self.announce_leaving(std::ptr::null_mut());
        // SAFETY: the caller's promise.
        unsafe { arch::exchange(registers, word) };
    }

    /// Runs `work` with backtraces ending here, and not going on into the other side.
    ///
    /// # Safety
    /// `work` does not switch this context.
    pub unsafe fn hiding_other_side<T>(&self, work: impl FnOnce() -> T) -> T {
        let registers = self.registers.get();
        // SAFETY: until the next switch only unwinders read these two, and they stop at zero.
        let (frame, pc) = unsafe { ((&raw mut (*registers).frame).replace(0), (&raw mut (*registers).pc).replace(0)) };
        // SAFETY: as above.
        let _restore = crate::on_drop(|| unsafe { ((*registers).frame, (*registers).pc) = (frame, pc) });
        work()
    }

    #[cfg(asan)]
    #[inline(always)]
    fn announce_leaving(&self, save_fake_stack: *mut usize) {
        let [limit, size] = &self.other_stack;
        // SAFETY: a switch to that stack follows at once.
        unsafe { asan::__sanitizer_start_switch_fiber(save_fake_stack, limit.get(), size.get()) };
    }

    #[cfg(asan)]
    #[inline(always)]
    fn announce_arrival(&self, fake_stack: usize) {
        let [limit, size] = &self.other_stack;
        // SAFETY: a switch has just happened, and both cells can be written.
        unsafe { asan::__sanitizer_finish_switch_fiber(fake_stack, limit.as_ptr(), size.as_ptr()) };
    }
}

struct Call<F, T> {
    work: ManuallyDrop<F>,
    result: MaybeUninit<std::thread::Result<T>>,
}

/// Calls `work` on another stack. A panic carries on in the caller.
///
/// While `work` runs, nothing here touches the caller's stack.
///
/// # Safety
/// `bounds` is a guarded stack that nothing else uses until this returns.
pub(crate) unsafe fn call_on<T, F: FnOnce(&Context) -> T>(bounds: Bounds, work: F) -> T {
    unsafe extern "C" fn entry<T, F: FnOnce(&Context) -> T>(context: *const Context, call: usize) {
        // SAFETY: `call_on` made both, and waits in its switch. It never uses `work` again.
        unsafe {
            let (context, call) = (&*context, call as *mut Call<F, T>);
            context.begin();
            let work = ManuallyDrop::into_inner((&raw const (*call).work).read());
            let result = catch_unwind(AssertUnwindSafe(move || work(context)));
            (&raw mut (*call).result).write(MaybeUninit::new(result));
            context.end(0);
        }
    }

    let mut call = Call::<F, T> { work: ManuallyDrop::new(work), result: MaybeUninit::uninit() };
    let top = bounds.top - size_of::<Context>().next_multiple_of(16);
    let context = top as *mut Context;
    // SAFETY: the stack is ours, so the context can lie at its top. `entry` fills in the result before it comes back.
    let result = unsafe {
        context.write(Context::new(top, Bounds { top, ..bounds }, entry::<T, F>));
        (*context).switch(&raw mut call as usize);
        checkers::forget_frames((*context).sp(), top);
        call.result.assume_init()
    };
    result.unwrap_or_else(|panic| resume_unwind(panic))
}
