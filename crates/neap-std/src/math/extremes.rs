//! `math.max` and `math.min`. As in stock Lua, they take whatever `<` takes.

use neap_compiler::number::less_than;
use neap_vm::api::{Access, Call, Flow, Machine, Result, Step};

/// Arguments that are compared between two chances to pause. Fewer are free, as compiled code assumes.
const PIECE: usize = 16;

/// The two values in the order in which `<` says that the candidate is better.
#[inline(always)]
fn ordered<T, const IS_MAX: bool>(best: T, candidate: T) -> (T, T) {
    if IS_MAX { (best, candidate) } else { (candidate, best) }
}

#[inline(always)]
pub fn extreme<const IS_MAX: bool>(call: &mut Call<'_>) -> Result<Flow> {
    if let (2, Some(first), Some(second)) = (call.len(), call.get(0).as_number(), call.get(1).as_number()) {
        let (a, b) = ordered::<_, IS_MAX>(first, second);
        return call.ret(call.get(less_than(a, b).into()));
    }
    search::<IS_MAX>(call)
}

#[inline(never)]
fn search<const IS_MAX: bool>(call: &mut Call<'_>) -> Result<Flow> {
    call.check_any(0)?;
    call.run(Search::<IS_MAX> { best: 0, next: 1, is_awaiting: false })
}

struct Search<const IS_MAX: bool> {
    best: usize,
    next: usize,
    is_awaiting: bool,
}

impl<const IS_MAX: bool> Machine for Search<IS_MAX> {
    #[inline(always)]
    fn step(&mut self, call: &mut Call<'_>) -> Result<Step> {
        let mut answer = std::mem::take(&mut self.is_awaiting).then(|| call.take_result().is_truthy());
        while self.next < call.len() {
            let (a, b) = ordered::<_, IS_MAX>(call.get(self.best), call.get(self.next));
            let is_better = match answer.take().or_else(|| Some(less_than(a.as_number()?, b.as_number()?))) {
                Some(is_better) => is_better,
                None => match call.less_than(a, b)? {
                    Access::Done(is_better) => is_better.is_truthy(),
                    Access::Call(at) => {
                        self.is_awaiting = true;
                        return Ok(Step::Call(at));
                    }
                },
            };
            if is_better {
                self.best = self.next;
            }
            self.next += 1;
            if self.next.is_multiple_of(PIECE) {
                call.charge(PIECE / 4);
                if call.must_pause() {
                    return Ok(Step::Pause);
                }
            }
        }
        call.set_len(self.best + 1);
        Ok(Step::Return(1))
    }
}
