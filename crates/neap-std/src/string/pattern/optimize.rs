//! Takes out the attempts that are sure to fail, by what can follow each item.

use super::program::{FIRST, Item, MAX_NEEDLE, Op, PORTION, Pace, Program, SEEK};
use super::set::{Class, Set};
use memchr::memmem::Finder;

impl Program {
    pub(super) async fn optimize(&mut self, pace: &mut Pace) {
        let mut rest = Rest { follow: Set::ALL, never_fails: true, has_back_reference: false };
        for items in self.items[FIRST..].rchunks_mut(PORTION) {
            rest.simplify(items, &self.source);
            pace.spend(items.len()).await;
        }
        if self.is_anchored {
            return;
        }
        let Rest { follow, has_back_reference, .. } = rest;
        self.items[SEEK].skip = Class::new(!follow);
        let opening = self.items.iter().enumerate().skip(FIRST).find(|(_, item)| !matches!(item.op, Op::Mark(_)));
        match opening.map(|(index, item)| (index, item.op)) {
            Some((_, Op::Literal { start, end })) => {
                let prefix = &self.source[start as usize..(end as usize).min(start as usize + MAX_NEEDLE)];
                self.prefix = Some(Box::new(Finder::new(prefix).into_owned()));
                self.items[SEEK].op = Op::SeekPrefix;
            }
            Some((index, Op::Greedy { .. } | Op::Possessive { .. } | Op::Lazy)) if !has_back_reference => {
                self.leader = Some(index);
            }
            _ => {}
        }
    }
}

/// What is known of the items from some point on.
#[derive(Clone, Copy)]
struct Rest {
    /// At any byte outside this, they fail without raising.
    follow: Set,
    never_fails: bool,
    has_back_reference: bool,
}

impl Rest {
    /// Takes in `items`, which come just before.
    #[inline(never)]
    fn simplify(&mut self, items: &mut [Item], source: &[u8]) {
        let Rest { mut follow, mut never_fails, mut has_back_reference } = *self;
        for item in items.iter_mut().rev() {
            let (op, set) = (item.op, item.class.set);
            item.simplify(source, follow, never_fails);
            follow = match op {
                Op::NestedMark(_) | Op::Accept => continue,
                Op::Optional | Op::Greedy { least: 0 } | Op::Lazy => {
                    follow = set | follow;
                    continue;
                }
                Op::Literal { start, .. } => Set::of(source[start as usize]),
                Op::Balanced { open, .. } => Set::of(open),
                Op::One | Op::Greedy { .. } => set,
                Op::Frontier => set & follow,
                Op::End => Set::EMPTY,
                _ => Set::ALL,
            };
            never_fails = false;
            has_back_reference |= matches!(op, Op::SameAs(_));
        }
        *self = Rest { follow, never_fails, has_back_reference };
    }
}

impl Item {
    #[inline(always)]
    fn simplify(&mut self, source: &[u8], follow: Set, rest_never_fails: bool) {
        let set = self.class.set;
        let can_stop_early = || set & follow != Set::EMPTY;
        match self.op {
            Op::NestedMark(mark) => self.op = Op::Mark(mark),
            Op::Literal { start, end } if end == start + 1 => self.op = Op::Byte(source[start as usize]),
            Op::Greedy { least } if rest_never_fails || !can_stop_early() => self.op = Op::Possessive { least },
            Op::Greedy { .. } => self.skip = Class::new(!follow),
            Op::Lazy if !can_stop_early() => self.op = Op::Possessive { least: 0 },
            Op::Lazy => self.skip = Class::new(set & !follow),
            Op::Optional if rest_never_fails || !can_stop_early() => self.op = Op::PossessiveOptional,
            _ => {}
        }
    }
}
