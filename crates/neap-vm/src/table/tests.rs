//! Tables against a model, and under patterns of use that could make them slow or large.

use super::{Dictionary, HUGE, Table};
use crate::heap::{Gc, Heap};
use crate::value::{Tag, Value};
use std::collections::BTreeMap;

/// SplitMix64.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: i64) -> i64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % limit as u64) as i64
    }
}

/// A key, apart from any heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Integer(i64),
    /// This number and a half.
    Fraction(i64),
    Boolean(bool),
    /// A number's digits, padded to this width, so that both short and long strings occur.
    Text(i64, usize),
    Object(i64),
}

const OBJECTS: i64 = 32;

struct Subject {
    heap: Heap,
    table: Gc<Table>,
    /// The tables that serve as keys. Each holds its number.
    objects: Gc<Table>,
}

impl Subject {
    fn new(fields: usize, items: usize) -> Subject {
        let mut heap = Heap::new(crate::Commons::basic());
        let (table, objects) = (heap.table(fields, items), heap.table(0, 0));
        for number in 1..=OBJECTS {
            let object = heap.table(0, 0);
            object.set_integer(&mut heap, 1, number.into());
            objects.set_integer(&mut heap, number, object.into());
        }
        Subject { heap, table, objects }
    }

    /// `variant` picks among the ways to spell one key.
    fn encode(&mut self, key: Key, variant: bool) -> Value {
        match key {
            Key::Integer(integer) if variant && integer.unsigned_abs() < 1 << 53 => (integer as f64).into(),
            Key::Integer(integer) => integer.into(),
            Key::Fraction(whole) => (whole as f64 + 0.5).into(),
            Key::Boolean(truth) => truth.into(),
            Key::Text(number, width) => self.heap.string(format!("{number:0width$}").as_bytes()).into(),
            Key::Object(number) => self.objects.get_integer(number),
        }
    }

    fn set(&mut self, key: Key, variant: bool, value: Option<i64>) {
        let (key, value) = (self.encode(key, variant), value.map_or(Value::NIL, Value::from));
        match key.as_string().filter(|name| variant && name.is_short()) {
            Some(name) => self.table.set_field(&mut self.heap, name, value),
            None => self.table.set(&mut self.heap, key, value).expect("a valid key"),
        }
    }

    fn get(&mut self, key: Key, variant: bool) -> Option<i64> {
        self.table.get(self.encode(key, variant)).as_integer()
    }

    fn next(&mut self, key: Option<Key>) -> Option<(Key, i64)> {
        let key = key.map_or(Value::NIL, |key| self.encode(key, false));
        let (_, key, value) = self
            .table
            .next_from(self.table.position_after(key, &mut Default::default()).expect("the key has a place"))?;
        Some((decode(key), value.as_integer().expect("all values are integers")))
    }

    /// Traverses it with `next`, clearing the chosen pairs on the way.
    fn traverse(&mut self, clears: impl Fn(i64) -> bool) -> Vec<(Key, i64)> {
        let mut pairs: Vec<(Key, i64)> = Vec::new();
        while let Some((key, value)) = self.next(pairs.last().map(|pair| pair.0)) {
            if clears(value) {
                self.set(key, false, None);
            }
            pairs.push((key, value));
        }
        pairs
    }

    fn collect_a_little(&mut self) {
        let roots = [self.table, self.objects];
        // SAFETY: these are the only objects that the test holds between operations.
        unsafe { self.heap.step(512, &|heap: &mut Heap| roots.iter().for_each(|&root| heap.mark(root))) };
    }

    fn check_invariants(&self) {
        let (table, border) = (self.table, self.table.len() as i64);
        assert!(border == 0 || !table.get_integer(border).is_nil(), "T1 broken: item {border} is nil");
        assert!(table.get_integer(border + 1).is_nil(), "T1 broken: an item follows {border}");
        assert!(table.get_integer(table.capacity() as i64 + 1).is_nil(), "T2 broken");
    }
}

fn decode(key: Value) -> Key {
    let number = |digits| std::str::from_utf8(digits).unwrap().parse().unwrap();
    match key.tag() {
        Tag::Integer => Key::Integer(key.as_integer().unwrap()),
        Tag::Float => Key::Fraction(key.as_float().unwrap().floor() as i64),
        Tag::String => key.as_string().map(|text| Key::Text(number(text.bytes()), text.len)).unwrap(),
        Tag::Table => Key::Object(key.as_table().unwrap().get_integer(1).as_integer().unwrap()),
        _ => Key::Boolean(key.is_truthy()),
    }
}

/// `kinds` limits which kinds occur, so that some tables stay arrays or records.
fn random_key(random: &mut Random, kinds: i64, range: i64) -> Key {
    match random.below(kinds) {
        0 => Key::Integer(1 + random.below(range)),
        1 => Key::Text(random.below(range), 4),
        2 => Key::Integer(random.below(4 * range) - range),
        3 => Key::Integer(random.below(range).wrapping_shl(random.below(64) as u32)),
        4 => Key::Fraction(random.below(range)),
        5 => Key::Text(random.below(range), 60),
        6 => Key::Object(1 + random.below(OBJECTS)),
        _ => Key::Boolean(random.below(2) == 0),
    }
}

/// Two heaps differ in their hash seeds and addresses, and only one is collected. By T3 nothing shows it.
fn check_against_model(seed: u64) {
    let mut random = Random(seed);
    let (fields, items) = (random.below(3) as usize * 3, random.below(3) as usize * 20);
    let mut twins = [Subject::new(fields, items), Subject::new(fields, items)];
    let mut model = BTreeMap::new();
    let (mut kinds, mut range, mut removals) = (1, 1, 0);
    for step in 0..3000 {
        if step % 250 == 0 {
            (kinds, range, removals) = (1 + random.below(8), 2 << random.below(8), random.below(100));
        }
        let (border, variant) = (twins[0].table.len() as i64, random.below(2) == 0);
        let value = (random.below(100) >= removals).then_some(step);
        let change = match random.below(200) {
            0..100 => Some((random_key(&mut random, kinds, range), value)),
            100..150 => Some((Key::Integer(border + i64::from(value.is_some())), value)),
            150..170 => twins[0].next(None).map(|(first, _)| (first, value)),
            170..180 if border > 0 => {
                let position = 1 + random.below(border);
                for twin in &mut twins {
                    twin.set(Key::Integer(border + 1), false, Some(step));
                    let count = (border + 1 - position) as usize;
                    if !twin.table.move_items(&mut twin.heap, position, position + 1, count) {
                        for key in (position..=border).rev() {
                            let item = twin.get(Key::Integer(key), false);
                            twin.set(Key::Integer(key + 1), false, item);
                        }
                    }
                }
                for key in (position..=border).rev() {
                    let item = model.remove(&Key::Integer(key));
                    model.extend(item.map(|item| (Key::Integer(key + 1), item)));
                }
                Some((Key::Integer(position), Some(step)))
            }
            180..184 => {
                let clears = |value: i64| variant && value % 100 < removals;
                let [pairs, twin_pairs] = twins.each_mut().map(|twin| twin.traverse(clears));
                assert_eq!(pairs, twin_pairs, "T3 broken: the order differs");
                let sequence = (1..).map(Key::Integer).take_while(|key| model.contains_key(key));
                assert!(sequence.zip(&pairs).all(|(key, pair)| key == pair.0), "the sequence is out of order");
                assert_eq!(pairs.len(), model.len());
                assert_eq!(BTreeMap::from_iter(pairs), model);
                model.retain(|_, value| !clears(*value));
                None
            }
            _ => None,
        };
        if let Some((key, value)) = change {
            twins.iter_mut().for_each(|twin| twin.set(key, variant, value));
            model.remove(&key);
            model.extend(value.map(|value| (key, value)));
        }
        twins[1].collect_a_little();
        let probe = random_key(&mut random, kinds, range);
        for twin in &mut twins {
            twin.check_invariants();
            assert_eq!(twin.get(probe, variant), model.get(&probe).copied(), "{probe:?} at step {step}");
        }
        let [first, second] = twins.each_ref().map(|twin| (twin.table.len(), twin.table.capacity()));
        assert_eq!(first, second, "T3 broken: the border or the array differs");
        assert_eq!(twins[0].heap.meter.spent(), twins[1].heap.meter.spent(), "the charges differ");
    }
}

#[test]
fn agrees_with_a_model() {
    for seed in 0..300 {
        assert!(std::panic::catch_unwind(|| check_against_model(seed)).is_ok(), "failed with seed {seed}");
    }
}

const OPERATIONS: i64 = 1_000_000;

/// Rebuilding is charged, so the charges bound it. Quadratic scanning would not end for hours.
fn check_scaling(most_keys: i64, mut operate: impl FnMut(&mut Subject, i64)) -> Subject {
    let mut subject = Subject::new(0, 0);
    for step in 1..=OPERATIONS {
        operate(&mut subject, step);
        let size = subject.table.size() as i64;
        assert!(size <= 1024 + 200 * most_keys, "{size} bytes for {most_keys} keys, at step {step}");
    }
    subject.check_invariants();
    let spent = subject.heap.meter.spent();
    assert!(spent < 3 * OPERATIONS as u64, "{spent} reductions");
    subject
}

#[test]
fn queues_scale() {
    for (length, direction) in [(1, 1), (5, 1), (1000, 1), (100_000, 1), (1000, -1)] {
        check_scaling(length + 1, |subject, step| {
            subject.set(Key::Integer(direction * step), false, Some(step));
            subject.set(Key::Integer(direction * (step - length)), false, None);
        });
    }
}

#[test]
fn a_reverse_fill_ends_in_the_array() {
    let fill = |subject: &mut Subject, step| subject.set(Key::Integer(OPERATIONS + 1 - step), false, Some(step));
    assert_eq!(check_scaling(OPERATIONS, fill).table.len() as i64, OPERATIONS);
}

#[test]
fn sparse_keys_scale() {
    for stride in [2, 4, 5, 1 << 32] {
        check_scaling(OPERATIONS, |subject, step| subject.set(Key::Integer(step * stride), false, Some(step)));
    }
    check_scaling(63, |subject, step| subject.set(Key::Integer(1 << (step % 63)), false, Some(step)));
}

#[test]
fn keys_at_any_stride_are_never_moved_in_one_go() {
    for stride in [2, 3, 4, 5, 8, 1000] {
        let mut subject = Subject::new(0, 0);
        for step in 1..=1 << 18 {
            let outside = |subject: &Subject| subject.table.dictionary().map_or(0, Dictionary::used);
            let before = outside(&subject);
            subject.set(Key::Integer(step * stride), false, Some(step));
            assert!(before < outside(&subject) + 2 * HUGE, "{before} keys moved, at stride {stride}");
        }
    }
}

#[test]
fn churn_scales() {
    let kinds: [fn(i64) -> Key; 2] = [Key::Fraction, |number| Key::Integer(-number)];
    // Just under a power of two leaves a dictionary the least room.
    for (key, live) in kinds.into_iter().flat_map(|key| [1, 1023, 52_427].map(|live| (key, live))) {
        check_scaling(live + 1, |subject, step| {
            subject.set(key(step), false, Some(step));
            subject.set(key(step - live), false, None);
        });
    }
}

#[test]
fn churn_beside_a_long_array_scales() {
    const LENGTH: i64 = 1 << 17;
    check_scaling(LENGTH, |subject, step| {
        subject.set(Key::Integer(if step <= LENGTH { step } else { 3 * step }), false, Some(step));
        subject.set(Key::Integer(3 * step.max(LENGTH) - 3), false, None);
    });
}

#[test]
fn draining_with_next_scales() {
    for key in [Key::Integer, Key::Fraction] {
        let mut subject = check_scaling(OPERATIONS / 2, |subject, step| {
            if step <= OPERATIONS / 2 {
                return subject.set(key(step), false, Some(step));
            }
            let (first, _) = subject.next(None).expect("a key is left");
            subject.set(first, false, None);
        });
        assert_eq!(subject.next(None), None);
    }
}

/// Keys of every kind come and go, in a dictionary that is being traced in pieces.
#[test]
fn a_huge_dictionary_is_compacted_a_little_at_a_time() {
    const LIVE: i64 = 30_000;
    let key = |number: i64| match number % 4 {
        0 => Key::Fraction(number),
        1 => Key::Integer(-number),
        2 => Key::Text(number, 8),
        _ => Key::Text(number, 60),
    };
    let (mut subject, mut random, mut live) = (Subject::new(0, 0), Random(1), Vec::new());
    for number in 1..=10 * LIVE {
        let before = subject.heap.meter.spent();
        subject.set(key(number), false, Some(number));
        let charged = subject.heap.meter.spent() - before;
        assert!(number < 3 * LIVE || charged < 200, "one key cost {charged} reductions");
        live.push(number);
        if number > LIVE {
            subject.set(key(live.swap_remove(random.below(LIVE) as usize)), false, None);
        }
        if number % 32 == 0 {
            subject.collect_a_little();
        }
        if number % 9973 == 0 {
            live.sort_unstable();
            assert!(subject.traverse(|_| false).into_iter().eq(live.iter().map(|&number| (key(number), number))));
        }
    }
    assert!(subject.heap.pacing.cycles > 5 && subject.table.size() < 80 * LIVE as usize);
}
