//! What a host can ask of the collector.

mod support;

use neap_vm::api::Native;
use neap_vm::{Limits, Options, Vm, native};
use std::sync::Arc;
use std::time::Duration;
use support::run_in;

/// Each userdata from `witness` holds a clone.
#[derive(Default)]
struct Witness(Arc<()>);

static FUNCTIONS: [Native; 1] = [native!("witness", |call| {
    let witness = call.state::<Witness>().0.clone();
    let userdata = call.userdata(witness, 0);
    call.ret(userdata)
})];

/// An isolate with 20,000 live witnesses, and as many dead ones in a weak table.
fn crowded() -> (Box<Vm>, impl Fn() -> usize) {
    let mut vm = Vm::new(Options::default());
    let source = "collectgarbage() collectgarbage('stop')
        live, weak = {}, setmetatable({}, { __mode = 'v' })
        for i = 1, 20000 do live[i], weak[i] = witness(), witness() end";
    run_in(&mut vm, source, &FUNCTIONS);
    let witness = Arc::downgrade(&std::mem::take(vm.state::<Witness>()).0);
    (vm, move || witness.strong_count())
}

#[test]
fn a_host_collects_a_little_in_each_frame() {
    let (mut vm, alive) = crowded();
    let (mut frames, reductions) = (1, vm.statistics().reductions);
    while !vm.collect_for(Duration::ZERO) {
        frames += 1;
    }
    assert!(frames > 20, "{frames} frames");
    assert!((20_000..20_010).contains(&alive()), "{} alive", alive());
    assert_eq!(vm.statistics().reductions, reductions);
    assert!(vm.collect_for(Duration::MAX));
    run_in(&mut vm, "assert(#live == 20000 and weak[1] == nil)", &FUNCTIONS);
}

#[test]
fn an_isolate_is_freed_in_pieces_from_any_point_of_a_cycle() {
    for steps in (0..120).step_by(15) {
        let (mut vm, alive) = crowded();
        (0..steps).for_each(|_| _ = vm.collect_for(Duration::ZERO));
        let (mut remains, mut before) = (vm.into_remains(), alive());
        while !remains.free_some() {
            assert!(before - alive() < 4000);
            before = alive();
        }
        assert_eq!(alive(), 0);
    }
}

/// Passing the limit is what brings a whole cycle with no pause.
#[test]
fn steps_keep_a_nearly_full_heap_under_its_limit() {
    const LIMIT: usize = 8 << 20;
    let mut vm = Vm::new(Options { limits: Limits::new().memory(LIMIT), ..Options::default() });
    let source = "local live, recent
        repeat live = { live } until collectgarbage('count') > 7 * 1024
        for i = 1, 2e5 do recent = { i } end";
    run_in(&mut vm, source, &FUNCTIONS);
    assert!((7 << 20..LIMIT).contains(&vm.statistics().peak_bytes), "{} bytes", vm.statistics().peak_bytes);
}
