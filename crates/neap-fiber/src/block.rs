//! Where a fiber's state lives, and the function that runs its closure.
//!
//! ```text
//! low | guard | free ... frames | Control | input or yield | stack | closure, later the result | high
//!                               ^ the block, and the first stack pointer
//! ```
//!
//! On a stack of its own, a fiber so needs no allocation. The block goes on the heap if the stack is shared, or if the
//! block is large.

use crate::context::Context;
use crate::control::{Control, Operations, State, report};
use crate::stack::{Bounds, Stack, StackError};
use crate::suspender::Suspender;
use crate::thread;
use std::alloc::{self, Layout};
use std::cell::Cell;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;

/// The most bytes that a block may take from a stack.
const MOST_ON_STACK: usize = 1024;

#[repr(C)]
pub(crate) struct Block<Input, Yield, S> {
    pub suspender: Suspender<Input, Yield>,
    pub stack: S,
}

#[repr(C)]
struct WithTail<Head, Tail>(Head, Tail);

impl<Input, Yield, S: Stack> Block<Input, Yield, S> {
    /// Where a closure or a result of type `T` follows the block.
    #[inline(always)]
    pub fn tail<T>(block: *const Self) -> *mut T {
        block.wrapping_byte_add(std::mem::offset_of!(WithTail<Self, T>, 1)).cast_mut().cast()
    }

    #[inline(always)]
    pub fn create<Return, F>(stack: S, body: F, scoped: bool) -> Result<NonNull<Self>, StackError>
    where
        F: FnOnce(&Suspender<Input, Yield>, Input) -> Return,
    {
        let born = thread::prepare()?;
        let layout = Body::<Input, Yield, Return, S, F>::LAYOUT;
        let operations = const { &Body::<Input, Yield, Return, S, F>::OPERATIONS };
        let mut bounds = stack.bounds();
        let address = if operations.allocation.is_some() {
            // SAFETY: a block is never empty.
            unsafe { alloc::alloc(layout) as usize }
        } else {
            bounds.top = (bounds.top - layout.size()) & !(layout.align().max(16) - 1);
            bounds.top
        };
        let block = NonNull::new(address as *mut Self).ok_or(StackError::Memory)?;
        let context = Context::new(address, bounds, Body::<Input, Yield, Return, S, F>::entry);
        let (resumer, tethers, state) = (Cell::new(std::ptr::null()), Cell::new(0), Cell::new(State::Fresh));
        let control = Control { context, operations, name: None.into(), resumer, tethers, state, born, scoped };
        // SAFETY: the memory is ours, and fits `LAYOUT`: `Stack` promises more than twice `MOST_ON_STACK`.
        unsafe {
            block.write(Block { suspender: Suspender::new(control), stack });
            Self::tail::<F>(block.as_ptr()).write(body);
        }
        Ok(block)
    }

    /// Frees the block, and gives back the stack.
    ///
    /// # Safety
    /// The fiber is done, and `block` is not used again.
    #[inline(always)]
    pub unsafe fn destroy(block: NonNull<Self>) -> S {
        // SAFETY: the caller's promise. The stack is moved out first, since the block may lie on it.
        unsafe {
            let stack = (&raw const (*block.as_ptr()).stack).read();
            let control = block.cast::<Control>().as_ptr();
            (&raw mut (*control).name).drop_in_place();
            if let Some(layout) = (*control).operations.allocation {
                alloc::dealloc(control.cast(), layout);
            }
            stack
        }
    }
}

/// The code that knows all of a fiber's types.
struct Body<Input, Yield, Return, S, F>(PhantomData<(Input, Yield, Return, S, F)>);

impl<Input, Yield, Return, S: Stack, F> Body<Input, Yield, Return, S, F>
where
    F: FnOnce(&Suspender<Input, Yield>, Input) -> Return,
{
    const LAYOUT: Layout = covering(
        Layout::new::<WithTail<Block<Input, Yield, S>, F>>(),
        Layout::new::<WithTail<Block<Input, Yield, S>, Return>>(),
    );

    const OPERATIONS: Operations = Operations {
        body_name: std::any::type_name::<F>,
        stack: Self::stack,
        drop_body: Self::drop_body,
        allocation: if S::SHARED || Self::LAYOUT.size() > MOST_ON_STACK { Some(Self::LAYOUT) } else { None },
    };

    unsafe fn stack(control: *const Control) -> (Bounds, usize) {
        // SAFETY: these operations are only ever stored in a block of this type.
        let stack = unsafe { &(*control.cast::<Block<Input, Yield, S>>()).stack };
        (stack.bounds(), stack.size())
    }

    unsafe fn drop_body(control: *const Control) {
        // SAFETY: as in `stack`; the caller knows that the closure is still there.
        unsafe { Block::<Input, Yield, S>::tail::<F>(control.cast()).drop_in_place() }
    }

    unsafe extern "C" fn entry(context: *const Context, _: usize) {
        // `create` exposed the address, with the right to use the whole block.
        let block = context as usize as *const Block<Input, Yield, S>;
        // SAFETY: the context is the first field of the block, which outlives a started fiber. A fresh fiber is entered
        // only by `resume`, so the closure and an input are there, and `Started` keeps them from being used twice. By
        // `end`, everything on this stack has been moved or dropped.
        unsafe {
            let suspender = &(*block).suspender;
            suspender.control.context.begin();
            suspender.control.state.set(State::Started);
            let outcome = catch_unwind(AssertUnwindSafe(move || {
                let result = Block::tail::<F>(block).read()(suspender, suspender.input().read());
                Block::tail::<Return>(block).write(result);
            }));
            let report = match outcome {
                Ok(()) => report::RETURNED,
                Err(panic) => report_panic(panic),
            };
            suspender.control.state.set(State::Done);
            suspender.control.context.end(report);
        }
    }
}

/// Out of line, so that it adds nothing to the frame that a shared stack copies.
#[cold]
#[inline(never)]
fn report_panic(panic: crate::Panic) -> usize {
    Box::into_raw(Box::new(panic)) as usize | report::PANICKED
}

const fn covering(one: Layout, other: Layout) -> Layout {
    let size = if one.size() > other.size() { one.size() } else { other.size() };
    let align = if one.align() > other.align() { one.align() } else { other.align() };
    match Layout::from_size_align(size, align) {
        Ok(layout) => layout,
        Err(_) => panic!("the fiber's closure or values are too large"),
    }
}
