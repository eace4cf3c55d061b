use crate::{Drops, block_on, each};
use neap::{Error, Limits, Lua, Result};
use std::task::{Context, Waker};

#[test]
fn each_call_knows_what_it_has_used() -> Result<()> {
    let lua = Lua::new();
    let start = |code: &'static str| lua.load(code).exec_async().start();
    let mut hungry = start("for i = 1, 100 do last = ('x'):rep(100000 + i) end")?;
    let mut busy = start("for _ = 1, 200000 do end")?;
    block_on(async { tokio::try_join!(&mut hungry, &mut busy) })?;
    let (hungry, busy, all) = (hungry.usage(), busy.usage(), lua.usage()?);
    assert!((10_000_000..11_000_000).contains(&hungry.allocated_bytes), "{hungry:?}");
    assert!(busy.allocated_bytes < 100_000 && (200_000..200_100).contains(&busy.reductions), "{busy:?}");
    assert!(all.reductions >= hungry.reductions + busy.reductions && all.allocated_bytes >= 10_000_000);
    Ok(())
}

#[test]
fn a_buffer_is_refused_before_it_is_made_and_garbage_makes_way() -> Result<()> {
    each(|lua| {
        let (drops, made) = (Drops::default(), Drops::default());
        let (tokens, attempts) = (drops.clone(), made.clone());
        let buffer = lua.create_function(move |lua, bytes| {
            lua.create_sized_userdata(bytes, || {
                drop(attempts.token());
                tokens.token()
            })
        })?;
        lua.globals().set("buffer", buffer)?;
        lua.set_call_limits(Limits::new().memory(1_000_000))?;
        lua.load("for _ = 1, 20 do buffer(400000) end").exec()?;
        lua.gc_collect()?;
        assert_eq!((made.count(), drops.count()), (20, 20));
        let hoard = lua.load("local kept = {} for i = 1, 20 do kept[i] = buffer(400000) end").exec();
        assert!(matches!(hoard, Err(Error::MemoryError(_))) && made.count() == 22, "{hoard:?} {}", made.count());
        assert!(!lua.load("pcall(buffer, 1 << 50)").eval::<bool>()? && made.count() == 22);
        Ok(())
    })
}

#[test]
fn a_reservation_counts_while_it_is_kept() -> Result<()> {
    let lua = Lua::new();
    assert_eq!(lua.set_memory_limit(1_000_000)?, 0);
    let (before, mut scratch) = (lua.used_memory(), lua.reserve_memory(700_000)?);
    assert!(lua.used_memory() >= before + 700_000 && scratch.resize(1_100_000).is_err());
    let fill = "local text = ('x'):rep(500000) for _ = 1, 10 do end";
    assert!(matches!(lua.load(fill).exec(), Err(Error::MemoryError(_))));
    drop(scratch);
    lua.load(fill).exec()?;
    assert_eq!(lua.set_memory_limit(0)?, 1_000_000);
    lua.reserve_memory(1 << 30).map(drop)
}

#[test]
fn closing_frees_a_large_heap_in_steps() -> Result<()> {
    let (lua, drops) = (Lua::new(), Drops::default());
    lua.load("kept = { ... } for i = 2, 200000 do kept[i] = { i } end").call::<()>(drops.token())?;
    let kept: neap::Table = lua.globals().get("kept")?;
    let (mut closing, mut context) = (std::pin::pin!(lua.close()), Context::from_waker(Waker::noop()));
    let steps = (0..).take_while(|_| closing.as_mut().poll(&mut context).is_pending()).count();
    assert!(steps > 10 && drops.count() == 1, "{steps} {}", drops.count());
    assert!(matches!(kept.get::<neap::Value>(1), Err(Error::IsolateDropped)));
    Ok(())
}
