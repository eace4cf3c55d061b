//! `isolate.channel`, its methods, and `task.select` over it.
//!
//! `send` and `recv` are each a select of one case. The frame holds the channel or the table of cases, and then a place
//! for each case. That of a send holds the connections that move if it is chosen.

use super::channel::{Channel, Outcome, Wait};
use super::pack::{self, Packer};
use super::parcel::Parcel;
use super::pause_with;
use super::trail::Role;
use super::unpack::unpack_then;
use crate::io::outlet::publish;
use neap_vm::api::{Call, Flow, Native, Result, Tie, Value};
use neap_vm::native;
use std::sync::Arc;

pub static NEW: Native = native!("isolate.channel", |call| {
    let channel = Channel::new(call.check_capacity()?);
    let channel = wrap_channel(call, channel);
    call.ret(channel)
});

static METHODS: [Native; 3] = [native!("send", send), native!("recv", recv), native!("close", close)];
static METAMETHODS: [Native; 2] = [native!("__close", close), native!("__len", len)];

const TYPE_NAME: &str = "isolate channel";
/// The registry's key for the isolate's channels by address, so that one is the same value each time it arrives.
const KNOWN: &str = "_ISOLATE_CHANNELS";
/// In reductions, besides the copying.
const EXCHANGE_COST: usize = 4;

pub fn wrap_channel<'h>(call: &mut Call<'h>, channel: Arc<Channel>) -> Value<'h> {
    let known = call.registered(KNOWN, |call| {
        let (known, metatable, mode) = (call.table(0, 0), call.table(1, 0), call.string("v"));
        metatable.set_field(call, "__mode", mode);
        call.set_metatable(known, Some(metatable));

        call.extend_select(select);
        known
    });
    let address = Arc::as_ptr(&channel).addr() as i64;
    if known.get_item(address).is_nil() {
        let metatable = call.registered(TYPE_NAME, |call| call.class(TYPE_NAME, &METHODS, &METAMETHODS));
        let object = call.userdata(channel, 0);
        object.set_owned_bytes(call, size_of::<Channel>());
        call.set_metatable(object, Some(metatable));
        known.set_item(call, address, object);
        return object.into();
    }
    known.get_item(address)
}

#[inline]
pub fn channel_of(value: Value<'_>) -> Option<Arc<Channel>> {
    value.as_userdata()?.borrow::<Arc<Channel>>().map(|channel| channel.clone())
}

/// The first argument. Counting a reference would have threads contend for one more cache line.
#[inline(always)]
fn check_channel<'h>(call: &mut Call<'h>) -> Result<std::cell::RefMut<'h, Arc<Channel>>> {
    call.get(0).as_userdata().and_then(|object| object.borrow()).ok_or_else(|| call.type_error(0, TYPE_NAME))
}

fn close(call: &mut Call<'_>) -> Result<Flow> {
    publish(call);
    let woken = check_channel(call)?.close();
    call.charge(EXCHANGE_COST * (1 + woken));
    Ok(Flow::returning(0))
}

fn len(call: &mut Call<'_>) -> Result<Flow> {
    let len = check_channel(call)?.buffered();
    call.ret(len as i64)
}

fn send(call: &mut Call<'_>) -> Result<Flow> {
    fn advance(call: &mut Call<'_>, mut packer: Packer) -> Result<Flow> {
        let Some(parcel) = packer.advance(call)? else {
            return pause_with(call, packer, advance);
        };
        let moved = call.pop();
        call.set(1, moved);
        exchange(call, Some(parcel))
    }
    check_channel(call)?;
    let value = call.check_any(1)?;
    call.set_len(2);
    match pack::plain(call, value) {
        Some(parcel) => exchange(call, Some(parcel)),
        None => {
            let packer = Packer::new(call, 1..2, Role::Message);
            advance(call, packer)
        }
    }
}

fn recv(call: &mut Call<'_>) -> Result<Flow> {
    exchange(call, None)
}

#[inline(always)]
fn exchange(call: &mut Call<'_>, mut parcel: Option<Parcel>) -> Result<Flow> {
    call.charge(EXCHANGE_COST);
    publish(call);
    let channel = check_channel(call)?;
    if let Some(outcome) = channel.attempt(&mut parcel) {
        drop(channel);
        return finish(call, 0, outcome);
    }
    let cases = vec![Case { index: 0, channel: channel.clone(), is_send: parcel.is_some(), ticket: None }];
    drop(channel);
    Select { cases, parcels: vec![parcel], count: 0, timeout: None }.wait(call)
}

#[inline(always)]
fn finish(call: &mut Call<'_>, index: usize, outcome: Outcome) -> Result<Flow> {
    fn add_verdict<const IS_OK: bool>(call: &mut Call<'_>) -> Result<Flow> {
        call.push(IS_OK);
        Ok(Flow::returning(call.len()))
    }
    let (is_select, moved) = (call.get(0).as_table().is_some(), call.get(1 + index));
    if let Outcome::Refused = outcome {
        return Err(call.closed_channel_error());
    }
    call.set_len(0);
    if is_select {
        call.push(index as i64 + 1);
    }
    if let Outcome::Received(parcel) = outcome {
        return unpack_then(call, parcel, add_verdict::<true>);
    }
    call.push(Value::NIL);
    if let Outcome::Drained = outcome {
        return add_verdict::<false>(call);
    }
    pack::let_go(moved);
    if is_select { add_verdict::<true>(call) } else { Ok(Flow::returning(0)) }
}

/// One that is on a channel of this kind.
struct Case {
    index: usize,
    channel: Arc<Channel>,
    is_send: bool,
    ticket: Option<u64>,
}

struct Select {
    /// In the order of their indices.
    cases: Vec<Case>,
    parcels: Vec<Option<Parcel>>,
    /// Of the cases in the table.
    count: usize,
    timeout: Option<f64>,
}

/// The table's border and its timeout have been checked.
fn select(call: &mut Call<'_>) -> Result<Flow> {
    let table = call.check_table(0)?;
    let (count, timeout, mut cases) = (table.border(), call.select_timeout(table)?, Vec::new());
    call.set_len(1);
    call.make_room_for_cases(count)?;
    for index in 0..count {
        let (channel, sent) = table.select_case(index);
        if !channel.is_channel() {
            let channel = channel_of(channel).ok_or_else(|| call.bad_select_case(index))?;
            cases.push(Case { index, channel, is_send: sent.is_some(), ticket: None });
            call.set(1 + index, sent);
        }
    }
    call.charge(EXCHANGE_COST * cases.len());
    pack_cases(call, (Select { parcels: Vec::with_capacity(cases.len()), cases, count, timeout }, None))
}

fn pack_cases(call: &mut Call<'_>, (mut select, mut packer): (Select, Option<Packer>)) -> Result<Flow> {
    while let Some(case) = select.cases.get(select.parcels.len()) {
        let place = 1 + case.index;
        let mut parcel = case.is_send.then(|| pack::plain(call, call.get(place))).flatten();
        if case.is_send && parcel.is_none() {
            let mut own = packer.take().unwrap_or_else(|| Packer::new(call, place..place + 1, Role::Message));
            parcel = own.advance(call)?;
            if parcel.is_none() {
                return pause_with(call, (select, Some(own)), pack_cases);
            }
            let moved = call.pop();
            call.set(place, moved);
        }
        select.parcels.push(parcel);
    }
    publish(call);
    match select.attempt(call) {
        Some(flow) => flow,
        None if select.timeout.is_some_and(|seconds| seconds <= 0.0) => call.ret(Value::NIL),
        None => select.wait(call),
    }
}

impl Select {
    /// Starts anywhere, so that no case is starved.
    fn attempt(&mut self, call: &mut Call<'_>) -> Option<Result<Flow>> {
        let first = if self.count > 1 { call.choose_below(self.count) } else { 0 };
        (first..self.count.max(1)).chain(0..first).find_map(|index| {
            let Ok(number) = self.cases.binary_search_by_key(&index, |case| case.index) else {
                return call.try_select_case(call.get(0).as_table()?, index);
            };
            let outcome = self.cases[number].channel.attempt(&mut self.parcels[number])?;
            Some(finish(call, index, outcome))
        })
    }

    #[inline(never)]
    fn wait(mut self, call: &mut Call<'_>) -> Result<Flow> {
        let local = (self.count, self.timeout);
        if call.is_wait_refused() {
            return call.wait_tied(None, local, resume);
        }
        loop {
            let wait = Wait::new(std::mem::take(&mut self.parcels), call.next_tie_waker());
            let mut offers = Offers { wait, cases: std::mem::take(&mut self.cases), is_select: self.count > 0 };
            if offers.make_all() {
                return call.wait_tied(Some(Box::new(offers)), local, resume);
            } else if !offers.give_up() {
                return offers.conclude(call);
            }
            offers.withdraw();
            self.cases = std::mem::take(&mut offers.cases);
            self.parcels = std::mem::take(&mut offers.wait.state.lock().parcels);
            if let Some(flow) = self.attempt(call) {
                return flow;
            }
        }
    }
}

fn resume(call: &mut Call<'_>) -> Result<Flow> {
    call.take_tie::<Offers>().ok_or_else(|| call.error("the wait was abandoned"))?.conclude(call)
}

/// Dropping them withdraws them.
struct Offers {
    wait: Arc<Wait>,
    cases: Vec<Case>,
    is_select: bool,
}

impl Offers {
    /// False if a channel has become ready since the attempt.
    fn make_all(&mut self) -> bool {
        self.cases.iter_mut().enumerate().all(|(number, case)| {
            case.ticket = case.channel.offer(&self.wait, number, case.is_send);
            case.ticket.is_some()
        })
    }

    fn withdraw(&mut self) {
        for case in &mut self.cases {
            case.ticket.take().into_iter().for_each(|ticket| case.channel.withdraw(ticket, case.is_send));
        }
    }

    fn conclude(mut self, call: &mut Call<'_>) -> Result<Flow> {
        let (number, outcome) = self.wait.state.lock().outcome.take().expect("it has been settled");
        // Whoever settled it has taken that one.
        self.cases[number].ticket = None;
        let index = self.cases[number].index;
        drop(self);
        finish(call, index, outcome)
    }
}

impl Drop for Offers {
    fn drop(&mut self) {
        if self.cases.iter().any(|case| case.ticket.is_some()) {
            self.give_up();
            self.withdraw();
        }
    }
}

impl Tie for Offers {
    fn is_settled(&self) -> bool {
        self.wait.state.lock().outcome.is_some()
    }

    fn give_up(&self) -> bool {
        self.wait.give_up()
    }

    fn activity(&self) -> &'static str {
        match self.cases[0].is_send {
            _ if self.is_select => "waiting in a select",
            true => "waiting to send to an isolate",
            false => "waiting to receive from an isolate",
        }
    }
}
