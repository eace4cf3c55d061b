//! The `neap.signal` module.

use crate::host::bind;
use crate::host::signals::{NAMES, Subscription};
use neap_vm::api::{Call, Flow, Native, Result, Table};
use neap_vm::native;

/// Signals that a channel keeps for a slow receiver. Later ones are dropped.
const CHANNEL_CAPACITY: usize = 16;

static FUNCTIONS: [Native; 1] = [native!("signal.listen", listen)];

pub fn open<'h>(call: &mut Call<'h>) -> Table<'h> {
    call.prepare_channels();
    call.table_of(&FUNCTIONS, 0)
}

/// A daemon passes the signals on to the channel.
fn listen(call: &mut Call<'_>) -> Result<Flow> {
    static RELAY: Native = native!("signal relay", |call| {
        let subscription = call.get(1).as_userdata().and_then(|holder| holder.borrow::<Option<Subscription>>()?.take());
        subscription.map_or(Ok(Flow::returning(0)), |subscription| relay(call, subscription))
    });
    let signals = (0..call.len().max(1)).map(|index| call.check_option(index, None, &NAMES));
    let subscription = Subscription::new(&signals.collect::<Result<Vec<_>>>()?);
    let subscription = subscription.ok_or_else(|| call.error("the host keeps the signals for itself"))?;

    let (channel, holder) = (call.channel(CHANNEL_CAPACITY), call.userdata(Some(subscription), 0));
    call.set_len(0);
    [(&RELAY).into(), channel, holder.into()].into_iter().for_each(|value| call.push(value));
    call.spawn_daemon(0)?;
    call.ret(channel)
}

/// The channel is its first argument. Once that is closed, the signal is served again without this listener.
fn relay(call: &mut Call<'_>, subscription: Subscription) -> Result<Flow> {
    let (received, arrival) = subscription.take();
    for (name, _) in &received {
        let name = call.string(name);
        if call.offer(call.get(0), name.into()).is_none() {
            subscription.give_back(received.iter().map(|(_, signal)| *signal));
            return Ok(Flow::returning(0));
        }
    }
    call.wait_for(bind(arrival, |call, ()| relay(call, subscription)))
}
