//! Fibers that borrow.
//!
//! A handle can be forgotten, so its destructor cannot be what ends the borrow. The scope shares each fiber with its handle,
//! and drops those that are left before it returns.

use crate::stack::{Fixed, Stack, StackError, Usage};
use crate::{Fiber, Step, Suspender};
use std::backtrace::Backtrace;
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;

/// Calls `work` with a [`Scope`], whose fibers may borrow from outside it. Any that are left at the end are cancelled, the
/// newest first, even if their handles were forgotten. If one [cannot be](Fiber::cancel), the process aborts.
///
/// ```
/// let text = String::from("a few words");
/// let longest = neap_fiber::scope(|scope| {
///     let words = scope.fiber(|out, ()| text.split(' ').for_each(|word| out.suspend(word)));
///     words.unwrap().max_by_key(|word| word.len())
/// });
/// assert_eq!(longest, Some("words"));
/// ```
pub fn scope<'env, T>(work: impl for<'scope> FnOnce(&'scope Scope<'scope, 'env>) -> T) -> T {
    let scope = Scope { members: Default::default(), made: Cell::new(0), _invariant: PhantomData };
    let result = catch_unwind(AssertUnwindSafe(|| work(&scope)));
    // No payload is dropped until every fiber has been, since that could panic too.
    let mut panics = Vec::new();
    while let Some(member) = scope.take_newest() {
        panics.extend(catch_unwind(AssertUnwindSafe(|| member.end())).err());
    }
    match (result, panics.into_iter().next()) {
        (Ok(value), None) => value,
        (Err(panic), _) | (_, Some(panic)) => resume_unwind(panic),
    }
}

trait Member {
    fn end(&self);
}

/// Empty once the fiber has been dropped.
type Place<Input, Yield, Return, S> = RefCell<Option<Fiber<Input, Yield, Return, S>>>;

impl<Input, Yield, Return, S: Stack> Member for Place<Input, Yield, Return, S> {
    fn end(&self) {
        let Ok(fiber) = self.try_borrow_mut().map(|mut place| place.take()) else {
            crate::abort(format_args!("a scope ended while one of its fibers was running"));
        };
        drop(fiber);
    }
}

type Members = RefCell<BTreeMap<u64, Rc<dyn Member>>>;

/// Makes fibers that may borrow whatever outlives it. See [`scope`].
pub struct Scope<'scope, 'env: 'scope> {
    members: Members,
    made: Cell<u64>,
    _invariant: PhantomData<(&'scope mut &'scope (), &'env mut &'env ())>,
}

impl<'scope> Scope<'scope, '_> {
    /// Like [`Fiber::new`].
    pub fn fiber<Input: 'scope, Yield: 'scope, Return: 'scope>(
        &'scope self,
        body: impl FnOnce(&Suspender<Input, Yield>, Input) -> Return + 'scope,
    ) -> Result<ScopedFiber<'scope, Input, Yield, Return>, StackError> {
        self.fiber_with_stack(Fixed::new()?, body)
    }

    /// Like [`Fiber::with_stack`].
    pub fn fiber_with_stack<Input: 'scope, Yield: 'scope, Return: 'scope, S: Stack>(
        &'scope self,
        stack: S,
        body: impl FnOnce(&Suspender<Input, Yield>, Input) -> Return + 'scope,
    ) -> Result<ScopedFiber<'scope, Input, Yield, Return, S>, StackError> {
        // SAFETY: the fiber becomes a member, and `scope` drops every member's fiber before `'scope` ends.
        let place = Rc::new(RefCell::new(Some(unsafe { Fiber::scoped(stack, body) }?)));
        // SAFETY: only the lifetime changes, and `scope` empties the map before `'scope` ends.
        let member = unsafe { std::mem::transmute::<Rc<dyn Member + 'scope>, Rc<dyn Member>>(place.clone()) };
        let key = self.made.replace(self.made.get() + 1);
        self.members.borrow_mut().insert(key, member);
        Ok(ScopedFiber { place, key, members: &self.members })
    }

    fn take_newest(&self) -> Option<Rc<dyn Member>> {
        self.members.borrow_mut().pop_last().map(|(_, member)| member)
    }
}

/// A [`Fiber`] that cannot leave its [`Scope`]. Its methods do what those of the same name do there.
pub struct ScopedFiber<'scope, Input, Yield, Return, S: Stack = Fixed> {
    place: Rc<Place<Input, Yield, Return, S>>,
    key: u64,
    members: &'scope Members,
}

impl<Input, Yield, Return, S: Stack> ScopedFiber<'_, Input, Yield, Return, S> {
    /// The fiber is never lent to the user, who could swap it for another and forget it.
    #[inline]
    fn with<T>(&self, work: impl FnOnce(&mut Fiber<Input, Yield, Return, S>) -> T) -> Option<T> {
        self.place.borrow_mut().as_mut().map(work)
    }

    /// See [`Fiber::resume`].
    #[inline]
    pub fn resume(&mut self, input: Input) -> Step<Yield, Return> {
        self.with(|fiber| fiber.resume(input)).expect("cannot resume a fiber that its scope has cancelled")
    }

    /// See [`Fiber::cancel`].
    pub fn cancel(&mut self) -> bool {
        self.with(Fiber::cancel).unwrap_or(true)
    }

    /// See [`Fiber::backtrace`].
    pub fn backtrace(&mut self) -> Option<Backtrace> {
        self.with(Fiber::backtrace)?
    }

    /// See [`Fiber::is_done`].
    pub fn is_done(&self) -> bool {
        self.with(|fiber| fiber.is_done()).unwrap_or(true)
    }

    /// See [`Fiber::set_name`].
    pub fn set_name(&mut self, name: impl Into<Cow<'static, str>>) {
        self.with(|fiber| fiber.set_name(name));
    }

    /// See [`Fiber::stack_usage`].
    pub fn stack_usage(&self) -> Usage {
        self.with(|fiber| fiber.stack_usage()).unwrap_or_default()
    }

    /// See [`Fiber::trim_stack`].
    pub fn trim_stack(&mut self) {
        self.with(Fiber::trim_stack);
    }
}

impl<Input, Yield, Return, S: Stack> Drop for ScopedFiber<'_, Input, Yield, Return, S> {
    fn drop(&mut self) {
        // The fiber goes with `place`, right after this.
        self.members.borrow_mut().remove(&self.key);
    }
}

impl<Yield, S: Stack> Iterator for ScopedFiber<'_, (), Yield, (), S> {
    type Item = Yield;

    #[inline]
    fn next(&mut self) -> Option<Yield> {
        self.with(Fiber::next)?
    }
}
