//! Takes out the attempts that are sure to fail, by what can follow each item.

use super::program::{FIRST, Item, MAX_NEEDLE, Op, Pace, Program, SEEK};
use super::set::{Class, Set};
use memchr::memmem::Finder;

impl Program {
    pub(super) async fn optimize(&mut self, pace: &mut Pace) {
        // At any byte outside `follow`, the items after this one fail without raising.
        let mut follow = Set::ALL;
        let (mut rest_never_fails, mut has_back_reference) = (true, false);
        for item in self.items[FIRST..].iter_mut().rev() {
            let set = item.class.set;
            let (first, never_fails) = match item.op {
                Op::Literal { start, .. } => (Set::of(self.source[start as usize]), false),
                Op::Balanced { open, .. } => (Set::of(open), false),
                Op::One | Op::Greedy { least: 1 } => (set, false),
                Op::Optional | Op::Greedy { .. } | Op::Lazy => (set | follow, true),
                Op::Frontier => (set & follow, false),
                Op::End => (Set::EMPTY, false),
                Op::NestedMark(_) | Op::Accept => (follow, true),
                _ => (Set::ALL, false),
            };
            has_back_reference |= matches!(item.op, Op::SameAs(_));
            item.simplify(&self.source, follow, rest_never_fails);
            (follow, rest_never_fails) = (first, rest_never_fails && never_fails);
            pace.step().await;
        }
        if self.is_anchored {
            return;
        }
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

impl Item {
    #[inline(always)]
    fn simplify(&mut self, source: &[u8], follow: Set, rest_never_fails: bool) {
        let set = self.class.set;
        let can_stop_early = set & follow != Set::EMPTY;
        match self.op {
            Op::NestedMark(mark) => self.op = Op::Mark(mark),
            Op::Literal { start, end } if end == start + 1 => self.op = Op::Byte(source[start as usize]),
            Op::Greedy { least } if rest_never_fails || !can_stop_early => self.op = Op::Possessive { least },
            Op::Greedy { .. } => self.skip = Class::new(!follow),
            Op::Lazy if !can_stop_early => self.op = Op::Possessive { least: 0 },
            Op::Lazy => self.skip = Class::new(set & !follow),
            Op::Optional if rest_never_fails || !can_stop_early => self.op = Op::PossessiveOptional,
            _ => {}
        }
    }
}
