//! Walking a callee's bytecode in place of a call. Its frame is where the interpreter would have put it.

use super::calls::{Arguments, CallSite, FREE_VALUES};
use super::instructions::has_never_run;
use super::{Allowance, Emitted, Gone, Sink, Translator};
use crate::state::{Content, Fact, Top, Val};
use neap_compiler::bytecode::MULTI;
use neap_vm::tier::abi::{Caller, FrameLink, HEADER, Helper, MAX_EXTENT, Tag, offset, seen};
use neap_vm::tier::{Callee, Effort, Intrinsic, Profile, SiteProfile};

/// A callee this short takes no more code than calling it does.
const TINY: usize = 12;
/// A function this short is inlined into itself once, which halves its calls.
const MAX_RECURSIVE: usize = 24;
const MAX_DEPTH: usize = 6;

/// The instructions that would be translated.
fn cost(profile: &Profile) -> usize {
    (0..profile.sites.len()).filter(|&pc| !has_never_run(profile, pc)).count()
}

impl Translator<'_, '_> {
    pub(super) fn can_inline(&self, call: CallSite, index: usize) -> bool {
        let (profile, Arguments::Fixed(count)) = (&self.snapshot.profiles[index], call.arguments) else { return false };
        let (function, cost) = (&profile.function, cost(profile));
        // Its own `...` may be passed on, and a list that it returns lies above its frame too.
        let reach = call.callee + 2 * HEADER + usize::from(function.frame_size) + 3 * FREE_VALUES;
        let fits = |allowance: &Allowance| {
            cost <= TINY && self.inlined_instructions < 4 * allowance.callees
                || cost <= allowance.callee && self.inlined_instructions + cost <= allowance.callees
        };
        let replaces_varargs =
            call.is_tail && self.current().sink.is_none() && self.snapshot.profiles[0].function.is_vararg;
        let is_possible = self.activations.len() <= MAX_DEPTH
            && reach <= MAX_EXTENT
            && count < FREE_VALUES
            && !replaces_varargs
            && !self.emit.is_cold(self.emit.block())
            && !self.site().is_resumed
            && !profile.sites.iter().any(|site| site.is_resumed)
            && self.activations.iter().filter(|frame| frame.profile.id == profile.id).count()
                <= usize::from(cost <= MAX_RECURSIVE)
            && !self.has_closers(profile)
            && !self.analysis(index).is_tangled;
        self.is_frugal.update(|was| was || is_possible && !fits(&self.allowance) && fits(&Allowance::of(Effort::Full)));
        is_possible && fits(&self.allowance)
    }

    /// Whether the site is unlikely to become a real call, or a loop.
    pub(super) fn is_likely_inline(&self, site: &SiteProfile, depth: usize) -> bool {
        let is_inline = |callee: &Callee| match *callee {
            Callee::Native { native, .. } => native.intrinsic().is_some_and(|known| {
                !matches!(
                    known,
                    Intrinsic::Yield | Intrinsic::Resume { .. } | Intrinsic::ProtectedCall | Intrinsic::Next
                )
            }),
            Callee::Lua { id } => {
                let Some(index) = self.snapshot.index_of(id) else { return false };
                let profile = &self.snapshot.profiles[index];
                let is_small =
                    depth < 3 && cost(profile) <= self.allowance.callee && self.analysis(index).loops.is_empty();
                is_small && profile.sites.iter().all(|site| self.is_likely_inline(site, depth + 1))
            }
        };
        // A way in after a call would bypass the first copy of a loop, whose values the second copy uses.
        !site.is_resumed
            && (site.callees.is_empty() || site.seen & seen::MANY == 0 && site.callees.iter().all(is_inline))
    }

    pub(super) fn expect_function(&mut self, value: Val, id: u64) -> Emitted {
        let closure = self.expect(value, Tag::Closure)?;
        if !self.state.facts.contains(&Fact::Function(closure, id)) {
            let proto = self.emit.load(closure, offset::CLOSURE_PROTO);
            let actual = self.emit.load(proto, offset::PROTO_ID);
            let is_it = self.emit.is(actual, id as i64);
            self.guard(is_it);
            self.state.facts.push(Fact::Function(closure, id));
        }
        Ok(())
    }

    pub(super) fn inline(&mut self, call: CallSite, profile: usize) -> Emitted {
        let Arguments::Fixed(count) = call.arguments else { unreachable!("`can_inline` has seen to that") };
        self.check_budget();
        self.inlined_instructions += cost(&self.snapshot.profiles[profile]);
        self.state.top = Top::Closed;
        if call.is_tail {
            self.close_upvalues(0);
            let (origin, sink) = (self.current().origin, self.current().sink);
            self.replace_frame(call, count);
            self.current_mut().is_replaced = true;
            self.begin_inlined(profile, origin, count, sink);
            self.current_mut().is_replaced = false;
            return Err(Gone);
        }
        let link = self.link_for(call);
        self.set_content(call.callee + 1, Content::Link(link));
        self.sinks.push(Sink { first: call.callee, wanted: call.wanted, link, edges: Vec::new() });
        self.begin_inlined(profile, call.callee + HEADER, count, Some(self.sinks.len() - 1));
        let sink = self.sinks.pop().expect("it was just pushed");
        self.merge(sink.edges)
    }

    fn begin_inlined(&mut self, profile: usize, origin: usize, count: usize, sink: Option<usize>) {
        let function = &self.snapshot.profiles[profile].function;
        let (parameters, mut base) = (usize::from(function.parameters), origin);
        (count..parameters).for_each(|index| self.set_slot(origin + index, Val::NIL));
        if function.is_vararg {
            let distance = count.max(parameters) + HEADER;
            base += distance;
            self.move_slots(origin - HEADER, base - HEADER, 1);
            self.move_slots(origin, base, parameters);
            (origin..origin + parameters).for_each(|slot| self.state.kill(slot));
            let link = FrameLink {
                caller: Caller::Vararg,
                pc: 0,
                wanted: 0,
                distance: distance as u16,
                is_tail_called: false,
            };
            self.set_content(base - 1, Content::Link(link));
        }
        self.walk(profile, origin, base, sink);
    }

    pub(super) fn move_slots(&mut self, from: usize, to: usize, count: usize) {
        let values: Vec<Val> = (from..from + count).map(|slot| self.get_slot(slot)).collect();
        (to..).zip(values).for_each(|(slot, value)| self.set_slot(slot, value));
    }

    /// Moves a tail call down to where the current function was called.
    fn replace_frame(&mut self, call: CallSite, count: usize) {
        let (origin, sink) = (self.current().origin, self.current().sink);
        self.move_slots(call.callee, origin - HEADER, 1);
        self.move_slots(call.callee + HEADER, origin, count);
        self.state.kill_from(origin + count);
        let link = sink.map(|sink| FrameLink { is_tail_called: true, ..self.sinks[sink].link });
        self.set_content(origin - 1, link.map_or(Content::TailMark, Content::Link));
    }

    /// A real call, on behalf of the inlined function's caller.
    pub(super) fn tail_call_from_inlined(&mut self, call: CallSite, sink: usize) -> Gone {
        let Sink { first, wanted, link, .. } = self.sinks[sink];
        let origin = self.current().origin;
        let mut arguments = call.arguments;
        if let Arguments::Fixed(count) = arguments {
            self.replace_frame(call, count);
        } else {
            let (closure, count) = (self.get_slot(call.callee), self.count_word(arguments));
            self.move_open_list(call.callee + HEADER, origin, count);
            self.set_slot(first, closure);
            arguments = Arguments::Open(origin);
        }
        let was_replaced = std::mem::replace(&mut self.current_mut().is_replaced, true);
        self.call_dynamic(
            CallSite { callee: first, arguments, wanted, ..call },
            FrameLink { is_tail_called: true, ..link },
        );
        self.current_mut().is_replaced = was_replaced;
        self.send_to_sink(sink)
    }

    /// Moves the open list at the slot `from` down to the slot `to`.
    fn move_open_list(&mut self, from: usize, to: usize, count: cranelift_codegen::ir::Value) {
        self.copy_open(from, self.address(to), count);
        self.open_list_at(to, count);
    }

    pub(super) fn return_from_inlined(&mut self, sink: usize, from: usize, results: Arguments) -> Gone {
        let (first, wanted) = (self.sinks[sink].first, self.sinks[sink].wanted);
        if let Arguments::Fixed(count) = results {
            let values = (from..from + count).map(|slot| self.get_slot(slot)).collect();
            self.give_results(first, wanted, values);
        } else {
            let count = self.count_word(results);
            self.move_open_list(from, first, count);
            if wanted != MULTI {
                let (pointer, wanted) = (self.pointer_to(first), self.emit.word(wanted.into()));
                self.helper(Helper::Clear, &[pointer, count, wanted]);
                self.state.top = Top::Closed;
            }
        }
        self.send_to_sink(sink)
    }

    /// Puts a call's results in the slots from `first` on, as many as are wanted.
    pub(super) fn give_results(&mut self, first: usize, wanted: u8, mut values: Vec<Val>) {
        if wanted != MULTI {
            values.resize(wanted.into(), Val::NIL);
        }
        let end = first + values.len();
        (first..).zip(values).for_each(|(slot, value)| self.set_slot(slot, value));
        self.state.kill_from(end);
        self.state.top = if wanted == MULTI { Top::At(end) } else { Top::Closed };
    }

    fn send_to_sink(&mut self, sink: usize) -> Gone {
        let edge = self.park();
        self.sinks[sink].edges.push(edge);
        Gone
    }
}
