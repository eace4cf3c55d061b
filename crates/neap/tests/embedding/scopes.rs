use crate::{Drops, block_on, each, each_local, fails};
use neap::{AnyUserData, Function, Local, Lua, Result, UserData, UserDataFields, UserDataMethods};
use std::cell::Cell;
use std::rc::Rc;

/// It is neither `Send` nor `Sync`.
struct Score(Rc<Cell<i64>>, i64);

impl UserData for Score {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("shared", |_, this| Ok(this.0.get()));
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method_mut("add", |_, this, then: Function| then.call::<i64>(()).map(|points| this.1 += points));
    }
}

#[test]
fn loans_end_with_their_scope() -> Result<()> {
    each(|lua| {
        let (mut score, other, drops) = (Score(Rc::default(), 1), Score(Rc::new(Cell::new(7)), 0), Drops::default());
        let token = drops.token();
        lua.scope(|scope| {
            let make = scope.create_function(|_, extra: i64| {
                let _ = &token;
                scope.create_function(move |_, ()| Ok(extra))
            })?;
            let (score, other) = (scope.create_userdata_ref_mut(&mut score)?, scope.create_userdata_ref(&other)?);
            fails(score.borrow::<Score>().map(drop), "scope");
            lua.load("score, other, make, token = ...").call::<()>((
                score,
                other,
                make,
                scope.create_userdata(drops.token())?,
            ))?;
            fails(lua.load("other:add(os.time)").exec(), "borrowed");
            fails(lua.load("score:add(function() return score.shared end)").exec(), "borrowed");
            fails(lua.load("make {}").exec(), "bad argument #1");
            lua.load("made = make(other.shared) score:add(made)").exec()
        })?;
        assert_eq!((score.1, drops.count()), (8, 1));
        fails(lua.load("made()").exec(), "scope has ended");
        fails(lua.load("return score.shared").exec(), "taken");
        Ok(())
    })
}

#[test]
fn a_panic_ends_them_too() {
    let (lua, secret) = (Lua::new(), 5);
    let run = || {
        lua.scope::<()>(|scope| {
            lua.globals().set("peek", scope.create_function(|_, ()| Ok(secret))?)?;
            std::panic::resume_unwind(Box::new(()))
        })
    };
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)).is_err());
    fails(lua.load("peek()").exec(), "scope has ended");
}

struct Ledger(Rc<()>, i64);

impl UserData for Ledger {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method("total", |_, this, ()| Ok(this.1));
        methods.add_method("copy", |_, this, ()| Ok(Local(Ledger(this.0.clone(), this.1))));
        methods.add_fiber_method_mut("post", |_, this, ask: Function| ask.call::<i64>(()).map(|sum| this.1 += sum));
        methods.add_local_async_method("audit", |_, this, ()| async move {
            tokio::task::yield_now().await;
            Ok(this.1)
        });
    }
}

#[test]
fn a_local_userdata_is_borrowed_across_a_pause() -> Result<()> {
    let shared = Rc::new(());
    each_local(|lua| {
        let ledger: AnyUserData = lua.create_userdata(Ledger(shared.clone(), 0))?;
        let script = "
            local ledger, task = ..., require 'neap.task'
            local gate = task.channel()
            local function post() return task.spawn(ledger.post, ledger, function() return gate:recv() end) end
            local poster = post()
            task.sleep(0.001)
            assert(tostring(select(2, pcall(ledger.total, ledger))):find 'borrowed')
            gate:send(5)
            poster:join()
            poster = post()
            task.sleep(0.001)
            poster:kill()
            return ledger:copy():audit()";
        assert_eq!(block_on(lua.load(script).call_async::<i64>(ledger))?, 5);
        Ok(())
    })?;
    fails(Lua::new().pack(Local(Ledger(shared.clone(), 0))), "LocalLua");
    assert_eq!(Rc::strong_count(&shared), 1);
    Ok(())
}
