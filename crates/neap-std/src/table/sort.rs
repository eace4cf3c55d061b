//! `table.sort`.
//!
//! It sorts the items' indices, and only then moves the items, by swaps. So an error or a cancellation at any point
//! leaves a table with the items that it had. A proxy is read into a table first, and written back at the end.

use super::copy::{Copier, Range};
use super::list::{READ_AND_WRITE, check_list};
use super::merge::{COPIED_PIECE, Key, Merger, Progress};
use super::rank::Ranking;
use neap_vm::api::{Access, Call, Event, Flow, MAX_STRING, Machine, Result, Step, Table, Value};

/// The frame: the list, the comparator, and the table that is sorted, which is the list unless that is a proxy.
const LIST: usize = 0;
const COMPARATOR: usize = 1;
const ITEMS: usize = 2;

/// Small steps, each about a third of a reduction, between two chances to pause.
const BATCH: usize = 256;
const STEPS_PER_REDUCTION: usize = 3;
/// The keys of more items would take over 8 GiB.
const MAX_ITEMS: i64 = 1 << 28;
const MAX_SPARE_KEYS: usize = 2048;
/// Stock Lua finds no fault with the order of a shorter list.
const CHECKED_LEN: usize = 4;

/// Kept between calls, so that a short sort allocates nothing.
#[derive(Default)]
struct SpareKeys(Vec<Key>);

pub fn sort(call: &mut Call<'_>) -> Result<Flow> {
    check_list(call, LIST, READ_AND_WRITE)?;
    with_length!(call, sort_with_length)
}

fn sort_with_length(call: &mut Call<'_>, length: i64) -> Result<Flow> {
    if length < 2 {
        return Ok(Flow::returning(0));
    }
    if length >= i32::MAX.into() {
        return Err(call.argument_error(LIST, "array too big"));
    }
    let has_comparator = call.optional(COMPARATOR, Call::check_function)?.is_some();
    if length > MAX_ITEMS {
        return Err(call.memory_error());
    }
    call.check_not_frozen(call.get(LIST))?;
    call.set_len(ITEMS);
    call.push(call.get(LIST));
    let (len, keys) = (length as usize, std::mem::take(&mut call.state::<SpareKeys>().0));
    if 2 * len > MAX_SPARE_KEYS && !call.may_allocate((2 * len * size_of::<Key>()).min(MAX_STRING)) {
        return Err(call.memory_error());
    }
    call.run(Sort {
        stage: Stage::Ranking,
        ranking: has_comparator.then_some(Ranking::None),
        merger: Merger::new(len),
        len,
        keys,
        steps: 0,
        has_comparator,
        is_proxy: false,
        is_awaiting: false,
        has_heard_no: false,
    })
}

enum Stage {
    Loading(Copier),
    Ranking,
    Merging,
    /// The comparator has said yes to everything, so it is asked the other way round.
    Checking,
    /// The items before `settled` are in place, and the one that started there is now at `held`.
    Placing {
        settled: usize,
        held: usize,
    },
    Storing(Copier),
}

struct Sort {
    stage: Stage,
    /// `None` until it has seen the items.
    ranking: Option<Ranking>,
    merger: Merger,
    len: usize,
    keys: Vec<Key>,
    /// Small steps that have not been charged for.
    steps: usize,
    has_comparator: bool,
    is_proxy: bool,
    is_awaiting: bool,
    has_heard_no: bool,
}

/// Counts a small step, and tells whether to pause.
#[inline(always)]
fn tick(steps: &mut usize, call: &mut Call<'_>) -> bool {
    *steps += 1;
    *steps == BATCH && {
        call.charge(std::mem::take(steps) / STEPS_PER_REDUCTION);
        call.must_pause()
    }
}

#[inline(always)]
fn item(items: Table<'_>, index: usize) -> Value<'_> {
    items.get_item(index as i64 + 1)
}

#[inline(always)]
fn prepare_question<'h>(call: &mut Call<'h>, comparator: Value<'h>, items: Table<'h>, a: usize, b: usize) -> usize {
    let at = call.prepare_call(comparator);
    call.push(item(items, a));
    call.push(item(items, b));
    at
}

/// Each of these gives `None` once it has moved to another stage.
impl Sort {
    fn whole(&self) -> Range {
        Range { from: 1, to: 1, count: self.len as u64, is_backward: false }
    }

    fn load(&mut self, call: &mut Call<'_>) -> Option<Step> {
        let items = call.table(0, 0);
        call.set(ITEMS, items);
        self.keys.clear();
        self.ranking = self.has_comparator.then_some(Ranking::None);
        (self.is_proxy, self.stage) = (true, Stage::Loading(Copier::new(LIST, ITEMS, self.whole())));
        None
    }

    fn rank<'h>(&mut self, call: &mut Call<'h>, items: Table<'h>) -> Result<Option<Step>> {
        self.keys.try_reserve(2 * self.len - self.keys.len()).map_err(|_| call.memory_error())?;
        let first = item(items, 0);
        let mut ranking = *self.ranking.get_or_insert_with(|| Ranking::guess(first, item(items, self.len - 1)));
        while self.keys.len() < self.len {
            let index = self.keys.len();
            let item = item(items, index);
            if item.is_nil() && !self.is_proxy && (items.may_handle(Event::Index) || items.may_handle(Event::NewIndex))
            {
                return Ok(self.load(call));
            }
            if let Some(rank) = ranking.rank(item, first) {
                self.keys.push(Key { rank, index });
            } else {
                ranking = *self.ranking.insert(ranking.widen(item, first));
                self.keys.clear();
            }
            if tick(&mut self.steps, call) {
                return Ok(Some(Step::Pause));
            }
        }
        while 2 * self.len - self.keys.len() > COPIED_PIECE {
            self.keys.resize(self.keys.len() + COPIED_PIECE, Key::default());
            if let Some(pause) = charge_piece(call) {
                return Ok(Some(pause));
            }
        }
        self.keys.resize(2 * self.len, Key::default());
        self.stage = Stage::Merging;
        Ok(None)
    }

    #[inline(always)]
    fn take_answer(&mut self, call: &mut Call<'_>) -> Option<bool> {
        std::mem::take(&mut self.is_awaiting).then(|| call.take_result().is_truthy())
    }

    #[inline(never)]
    fn merge_by_comparator<'h>(&mut self, call: &mut Call<'h>, items: Table<'h>) -> Option<Step> {
        let (mut answer, comparator, mut stop) = (self.take_answer(call), call.get(COMPARATOR), Step::Pause);
        let (mut has_worked, mut has_heard_no) = (false, false);
        let progress = self.merger.advance(
            &mut self.keys,
            #[inline(always)]
            |a, b| {
                let is_less = match answer.take() {
                    Some(is_less) => is_less,
                    // A comparator that is a built-in has no check of its own.
                    None if has_worked && call.must_pause() => return None,
                    None => {
                        let at = prepare_question(call, comparator, items, a.index, b.index);
                        if !call.call_within::<Sort>(at) {
                            (self.is_awaiting, stop) = (true, Step::Left);
                            return None;
                        }
                        call.take_result().is_truthy()
                    }
                };
                (has_worked, has_heard_no) = (true, has_heard_no | !is_less);
                Some(is_less)
            },
        );
        self.has_heard_no |= has_heard_no;
        match progress {
            Progress::Unanswered => Some(stop),
            Progress::Done if !self.has_heard_no && self.len >= CHECKED_LEN => {
                (self.stage, self.is_awaiting) = (Stage::Checking, true);
                Some(Step::Call(prepare_question(call, comparator, items, 0, self.len - 1)))
            }
            progress => self.go_on(call, progress),
        }
    }

    #[inline(never)]
    fn merge_by_rank(&mut self, call: &mut Call<'_>) -> Option<Step> {
        let mut steps = self.steps;
        let progress = self.merger.advance(&mut self.keys, |a, b| {
            (steps < BATCH).then(|| {
                steps += 1;
                a.rank < b.rank
            })
        });
        call.charge(steps / STEPS_PER_REDUCTION);
        self.steps = 0;
        self.go_on(call, progress)
    }

    /// Uses `<` where the ranks are equal.
    #[inline(never)]
    fn merge_by_operator<'h>(&mut self, call: &mut Call<'h>, items: Table<'h>) -> Result<Option<Step>> {
        let mut answer = self.take_answer(call);
        let mut stop = Ok(Step::Pause);
        let mut must_pause = answer.is_some() && call.must_pause();
        let progress = self.merger.advance(&mut self.keys, |a, b| {
            if answer.is_some() || must_pause {
                return answer.take();
            }
            if a.rank != b.rank {
                must_pause = tick(&mut self.steps, call);
                return Some(a.rank < b.rank);
            }
            call.charge(1);
            match call.less_than(item(items, a.index), item(items, b.index)) {
                Ok(Access::Done(is_less)) => {
                    must_pause = call.must_pause();
                    return Some(is_less.is_truthy());
                }
                Ok(Access::Call(at)) => (self.is_awaiting, stop) = (true, Ok(Step::Call(at))),
                Err(error) => stop = Err(error),
            }
            None
        });
        match progress {
            Progress::Unanswered => stop.map(Some),
            progress => Ok(self.go_on(call, progress)),
        }
    }

    fn go_on(&mut self, call: &mut Call<'_>, progress: Progress) -> Option<Step> {
        match progress {
            Progress::Unanswered => call.must_pause().then_some(Step::Pause),
            Progress::CopiedPiece => charge_piece(call),
            Progress::Done => {
                self.stage = Stage::Placing { settled: 0, held: 0 };
                None
            }
        }
    }

    /// Follows each cycle of the permutation.
    #[inline(never)]
    fn place<'h>(
        &mut self,
        call: &mut Call<'h>,
        items: Table<'h>,
        mut settled: usize,
        mut held: usize,
    ) -> Option<Step> {
        let order = &mut self.keys[self.merger.sorted_start()..][..self.len];
        while settled < order.len() {
            let wanted = std::mem::replace(&mut order[held].index, held);
            if wanted == settled || wanted == held {
                settled += 1;
                held = settled;
            } else {
                let (outgoing, incoming) = (item(items, held), item(items, wanted));
                items.set_item(call, held as i64 + 1, incoming);
                items.set_item(call, wanted as i64 + 1, outgoing);
                held = wanted;
            }
            if tick(&mut self.steps, call) {
                self.stage = Stage::Placing { settled, held };
                return Some(Step::Pause);
            }
        }
        call.charge(self.steps / STEPS_PER_REDUCTION);
        if self.keys.capacity() <= MAX_SPARE_KEYS {
            self.keys.clear();
            std::mem::swap(&mut call.state::<SpareKeys>().0, &mut self.keys);
        }
        self.stage = Stage::Storing(Copier::new(ITEMS, LIST, self.whole()));
        (!self.is_proxy).then_some(Step::Return(0))
    }

    #[inline(never)]
    fn advance(&mut self, call: &mut Call<'_>) -> Result<Option<Step>> {
        let Some(items) = call.get(ITEMS).as_table() else {
            return if self.is_proxy || !matches!(self.stage, Stage::Ranking) {
                Err(call.type_error(ITEMS, "table"))
            } else {
                Ok(self.load(call))
            };
        };
        Ok(match self.stage {
            Stage::Loading(ref mut copier) => copier.advance(call)?.or_else(|| {
                self.stage = Stage::Ranking;
                None
            }),
            Stage::Ranking => self.rank(call, items)?,
            Stage::Merging if self.ranking.is_some_and(Ranking::is_exact) => self.merge_by_rank(call),
            Stage::Merging => self.merge_by_operator(call, items)?,
            Stage::Checking => match self.take_answer(call) {
                Some(true) => return Err(call.error("invalid order function for sorting")),
                _ => self.go_on(call, Progress::Done),
            },
            Stage::Placing { settled, held } => self.place(call, items, settled, held),
            Stage::Storing(ref mut copier) => copier.advance(call)?.or(Some(Step::Return(0))),
        })
    }
}

fn charge_piece(call: &mut Call<'_>) -> Option<Step> {
    call.charge(COPIED_PIECE / 8);
    call.must_pause().then_some(Step::Pause)
}

impl Machine for Sort {
    fn owned_bytes(&self) -> usize {
        self.keys.capacity() * size_of::<Key>()
    }

    #[inline(always)]
    fn step(&mut self, call: &mut Call<'_>) -> Result<Step> {
        loop {
            let step = match (&self.stage, call.get(ITEMS).as_table()) {
                (Stage::Merging, Some(items)) if self.has_comparator => self.merge_by_comparator(call, items),
                _ => self.advance(call)?,
            };
            if let Some(step) = step {
                return Ok(step);
            }
        }
    }
}
