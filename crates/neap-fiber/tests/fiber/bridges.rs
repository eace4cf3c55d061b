use crate::support::*;
use neap_fiber::stack::Stack;
use neap_fiber::{Fiber, FiberFuture, can_wait, checkpoint, try_wait, wait};
use std::cell::RefCell;
use std::future::{pending, poll_fn};
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

pub fn run_locally<T>(future: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    tokio::task::LocalSet::new().block_on(&runtime, future)
}

#[derive(Default)]
struct Wakes(AtomicUsize);

impl Wake for Wakes {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

impl Wakes {
    fn poll<F: Future + Unpin>(self: &Arc<Self>, future: &mut F) -> Poll<F::Output> {
        Pin::new(future).poll(&mut Context::from_waker(&self.clone().into()))
    }

    fn count(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }
}

fn pending_once() -> impl Future<Output = ()> {
    let mut polled = false;
    poll_fn(move |_| if std::mem::replace(&mut polled, true) { Poll::Ready(()) } else { Poll::Pending })
}

fn nap() {
    wait(Box::pin(tokio::time::sleep(Duration::from_millis(1))));
}

on_each_stack!(waits_from_any_depth, futures_nest, dropping_the_future_unwinds_inner_fibers);

fn waits_from_any_depth<S: Stack>(stacks: impl Stacks<S>) {
    let task = |base: u32| {
        let generator = Fiber::with_stack(stacks(), move |out, ()| {
            for n in 0..3 {
                descend(PAST_A_SEGMENT, &mut nap);
                out.suspend(base + n);
            }
        });
        // The one in the middle has a stack of its own.
        let middle = Fiber::new(|out, ()| generator.unwrap().for_each(|n| out.suspend(n))).unwrap();
        tokio::task::spawn_local(FiberFuture::with_stack(stacks(), || middle.sum::<u32>()).unwrap())
    };
    run_locally(async {
        let (one, other) = (task(10), task(100));
        assert_eq!((one.await.unwrap(), other.await.unwrap()), (33, 303));
    });
}

fn futures_nest<S: Stack>(stacks: impl Stacks<S>) {
    let inner = FiberFuture::with_stack(stacks(), || (nap(), 1).1).unwrap();
    let outer = FiberFuture::with_stack(stacks(), || wait(async { inner.await + 1 }) + (nap(), 1).1).unwrap();
    assert_eq!(run_locally(outer), 3);
    assert!(!can_wait());
}

fn dropping_the_future_unwinds_inner_fibers<S: Stack>(stacks: impl Stacks<S>) {
    let log = Log::default();
    let [outer, inner, awaited] = ["outer", "inner", "awaited"].map(|name| log.at_drop(name));
    let never = async move { (awaited, pending::<()>().await).1 };
    let mut generator = Fiber::<(), (), (), _>::with_stack(stacks(), move |_, ()| (inner, wait(never)).1).unwrap();
    let mut future = FiberFuture::with_stack(stacks(), move || (outer, generator.next()).1).unwrap();
    assert!(Arc::<Wakes>::default().poll(&mut future).is_pending());
    drop(future);
    assert_eq!(log.take(), ["awaited", "inner", "outer"]);
}

#[test]
fn a_destructor_waits_on_its_own_fiber() {
    let mut outer = FiberFuture::new(|| {
        let body = || (AtDrop(|| assert!(try_wait(pending::<()>()).is_err())), wait(pending::<()>())).1;
        let mut inner = FiberFuture::new(body).unwrap();
        assert!(Arc::<Wakes>::default().poll(&mut inner).is_pending());
    })
    .unwrap();
    assert!(Arc::<Wakes>::default().poll(&mut outer).is_ready());
}

#[test]
fn the_latest_waker_is_the_one_woken() {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    let mut future = FiberFuture::new(|| wait(receiver)).unwrap();
    let (old, new) = (Arc::<Wakes>::default(), Arc::<Wakes>::default());
    assert!(old.poll(&mut future).is_pending() && new.poll(&mut future).is_pending());
    std::thread::spawn(|| sender.send(5)).join().unwrap().unwrap();
    assert_eq!((old.count(), new.count(), Arc::strong_count(&old)), (0, 1, 1));
    assert_eq!(new.poll(&mut future), Poll::Ready(Ok(5)));
}

#[test]
fn a_waker_outlives_a_poll_that_suspends() {
    let registered = Rc::new(RefCell::new(Vec::<Waker>::new()));
    let (list, mut first) = (registered.clone(), true);
    let awkward = poll_fn(move |context| {
        if std::mem::take(&mut first) {
            wait(pending_once());
        }
        list.borrow_mut().push(context.waker().clone());
        Poll::<()>::Pending
    });
    let mut future = FiberFuture::new(|| wait(awkward)).unwrap();
    let (old, new) = (Arc::<Wakes>::default(), Arc::<Wakes>::default());
    assert!(old.poll(&mut future).is_pending() && new.poll(&mut future).is_pending());
    registered.take().into_iter().for_each(Waker::wake);
    assert_eq!((old.count(), new.count()), (1, 1));
}

#[test]
fn checkpoints_give_up_the_thread_when_the_budget_is_spent() {
    let mut future = FiberFuture::new(|| (0..95).for_each(|_| checkpoint())).unwrap();
    future.set_budget(10);
    let wakes = Arc::<Wakes>::default();
    let pauses = std::iter::repeat_with(|| wakes.poll(&mut future)).take_while(Poll::is_pending).count();
    assert_eq!((pauses, wakes.count()), (8, 8));
}

#[test]
fn an_endless_fiber_cannot_starve_a_timer() {
    let endless = FiberFuture::new(|| std::iter::repeat_with(checkpoint).count()).unwrap();
    assert!(run_locally(async { tokio::time::timeout(Duration::from_millis(5), endless).await }).is_err());
}

#[test]
#[should_panic(expected = "cannot wait outside a FiberFuture")]
fn outside_a_future_only_waiting_fails() {
    (0..5000).for_each(|_| checkpoint());
    wait(async {});
}
