use crate::{Drops, each, fails};
use neap::{AnyUserData, UserDataRef};
use neap::{Error, Function, Limits, Lua, MetaMethod, Result, Table, UserData, UserDataFields, UserDataMethods};
use std::panic::{AssertUnwindSafe, catch_unwind};

struct Point(i64);

impl UserData for Point {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field("axes", 1);
        fields.add_field_method_get("x", |_, this| Ok(this.0));
        fields.add_field_method_set("x", |_, this, x| Ok(_ = std::mem::replace(&mut this.0, x)));
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method("visit", |_, _, visit: Function| visit.call::<i64>(()));
        methods.add_async_method_mut("hold", |_, this, ()| async move {
            let _this = this;
            std::future::pending::<Result<()>>().await
        });
        methods.add_meta_method(MetaMethod::Add, |_, this, other: UserDataRef<Point>| Ok(Point(this.0 + other.0)));
        methods.add_meta_method(MetaMethod::Index, |_, _, key: String| Ok(key + "?"));
    }
}

#[test]
fn fields_methods_and_metamethods() -> Result<()> {
    each(|lua| {
        let point = lua.create_userdata(Point(1))?;
        lua.globals().set("p", &point)?;
        let seen = lua.load("p.x = 4 return (p + p).x, p.axes, p.other, getmetatable(p)").eval()?;
        assert_eq!((8, 1, "other?".to_string(), false), seen);
        assert_eq!((point.borrow::<Point>()?.0, point.get::<i64>("x")?), (4, 4));
        fails(lua.load("p.y = 1").exec(), "attempt to set an unknown field 'y'");
        fails(lua.load("p.visit({})").exec(), "bad argument #1 to 'visit' (Point expected, got table)");
        assert!(point.is::<Point>() && matches!(point.borrow::<u8>(), Err(Error::UserDataTypeMismatch)));
        point.set_user_value("tag")?;
        assert_eq!((point.take::<Point>()?.0, point.user_value::<String>()?), (4, "tag".into()));
        fails(lua.load("return p.x").exec(), "has been taken");
        Ok(())
    })
}

#[test]
fn a_second_borrower_gets_an_error() -> Result<()> {
    each(|lua| {
        lua.globals().set("p", Point(1))?;
        assert_eq!(lua.load("p:visit(function() return p.x end)").eval::<i64>()?, 1);
        fails(lua.load("p:visit(function() p.x = 2 end)").exec(), "already borrowed");
        let holder = lua.load("p:hold()").exec_async().start()?;
        lua.step(1000)?;
        fails(lua.load("return p.x").exec(), "borrowed mutably");
        drop(holder);
        lua.load("p.x = 2").exec()
    })
}

#[test]
fn values_are_dropped_when_collected_or_with_the_isolate() -> Result<()> {
    let (lua, drops) = (Lua::new(), Drops::default());
    lua.load("kept = ...").call::<()>((drops.token(), drops.token()))?;
    lua.gc_collect()?;
    assert_eq!(drops.count(), 1);
    drop(lua);
    assert_eq!(drops.count(), 2);
    Ok(())
}

#[test]
fn a_drop_cannot_use_the_isolate_and_its_panic_reaches_the_host() -> Result<()> {
    struct Nosy(Table);
    impl UserData for Nosy {}
    impl Drop for Nosy {
        fn drop(&mut self) {
            std::panic::resume_unwind(Box::new(self.0.set(1, 1)));
        }
    }
    let lua = Lua::new();
    lua.create_userdata(Nosy(lua.create_table()?))?;
    let panic = catch_unwind(AssertUnwindSafe(|| lua.gc_collect())).unwrap_err();
    assert!(matches!(panic.downcast_ref::<Result<()>>(), Some(Err(Error::IsolateBusy))));
    lua.gc_collect()
}

#[test]
fn declared_memory_counts() -> Result<()> {
    let lua = Lua::new();
    lua.set_limits(Limits::new().memory(1 << 20))?;
    let buffer = |lua: &Lua, bytes| -> Result<AnyUserData> {
        let buffer = lua.create_userdata(Point(0))?;
        buffer.set_memory(bytes).map(|()| buffer)
    };
    lua.globals().set("buffer", lua.create_function(buffer)?)?;
    lua.load("for _ = 1, 100 do buffer(300000) end").exec()?;
    fails(lua.load("buffer(2000000)").exec(), "not enough memory");
    fails(lua.load("local t = {} for i = 1, 9 do t[i] = buffer(300000) end").exec(), "not enough memory");
    Ok(())
}

#[test]
fn a_type_may_have_a_constant_of_its_own_type() -> Result<()> {
    struct Amount(i64);
    impl neap::UserData for Amount {
        fn add_fields<F: neap::UserDataFields<Self>>(fields: &mut F) {
            fields.add_field("ZERO", Amount(0));
            fields.add_field_method_get("count", |_, amount| Ok(amount.0));
        }
    }
    let lua = neap::Lua::new();
    assert_eq!(
        lua.load("local own = ... return own.count, own.ZERO.ZERO.count").call::<(i64, i64)>(Amount(5))?,
        (5, 0)
    );
    Ok(())
}

#[test]
fn a_handle_can_be_cloned_while_a_userdata_is_dropped() -> Result<()> {
    struct Giver(neap::Table, std::sync::mpsc::SyncSender<[neap::Table; 2]>);
    impl neap::UserData for Giver {}
    impl Drop for Giver {
        fn drop(&mut self) {
            assert!(matches!(neap::ObjectLike::call::<()>(&self.0, ()), Err(neap::Error::IsolateBusy)));
            self.1.send([self.0.clone(), self.0.clone()]).unwrap();
        }
    }
    let (lua, drops, (sender, receiver)) =
        (neap::Lua::new(), crate::Drops::default(), std::sync::mpsc::sync_channel(1));
    let collect = || (0..2).try_for_each(|_| lua.gc_collect());
    lua.create_userdata(Giver(lua.create_sequence_from([drops.token()])?, sender))?;
    collect()?;
    for clone in receiver.try_recv().unwrap() {
        collect()?;
        assert_eq!((clone.raw_len(), drops.count()), (1, 0));
    }
    collect()?;
    assert_eq!(drops.count(), 1);
    Ok(())
}
