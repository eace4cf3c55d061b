use crate::each;
use neap::{Error, Function, Limits, Lua, Result};

/// Keeps its sum in an upvalue, so two calls at once spoil each other.
const SUMMER: &str = "local sum return function(n) sum = 0 for _ = 1, n do sum = sum + 1 end return sum end";

fn summer(lua: &Lua) -> Result<Function> {
    lua.load(SUMMER).call(())
}

#[test]
fn a_synchronous_call_first_runs_the_holder_out() -> Result<()> {
    each(|lua| {
        let sum = summer(&lua)?;
        let (mut first, mut second) = (sum.spawn::<i64>(50_000)?, sum.spawn::<i64>(30_000)?);
        lua.step(100)?;
        assert!(first.try_take().is_none());
        assert_eq!(sum.call::<i64>(5)?, 5);
        assert!(second.try_take().is_none(), "it does not wait for the other waiters");
        while lua.step(10_000)? {}
        assert_eq!((first.try_take().unwrap()?, second.try_take().unwrap()?), (50_000, 30_000));
        Ok(())
    })
}

#[test]
fn limits_end_the_wait_for_an_endless_holder() -> Result<()> {
    each(|lua| {
        let sum = summer(&lua)?;
        let (mut endless, _waiting) = (sum.spawn::<i64>(i64::MAX)?, sum.spawn::<i64>(1)?);
        lua.step(100)?;
        let outcome = sum.call_with_limits::<i64>(Limits::new().reductions(30_000), 5);
        assert!(matches!(outcome, Err(Error::ReductionLimit { .. })));
        let outcome = sum.call_with_limits::<i64>(Limits::new().time(std::time::Duration::from_millis(2)), 5);
        assert!(matches!(outcome, Err(Error::Timeout { .. })));
        assert!(endless.try_take().is_none());
        endless.kill();
        assert_eq!(sum.call::<i64>(5)?, 5);
        Ok(())
    })
}

#[test]
fn a_lone_task_that_is_paused_holds_its_library_too() -> Result<()> {
    each(|lua| {
        let sum = summer(&lua)?;
        let mut first = sum.spawn::<i64>(50_000)?;
        lua.step(100)?;
        assert_eq!(sum.call::<i64>(5)?, 5);
        while lua.step(10_000)? {}
        assert_eq!(first.try_take().unwrap()?, 50_000);
        Ok(())
    })
}

#[test]
fn chunks_with_one_name_are_separate_libraries() -> Result<()> {
    each(|lua| {
        let (_endless, mut quick) = (summer(&lua)?.spawn::<i64>(i64::MAX)?, summer(&lua)?.spawn::<i64>(5)?);
        lua.step(50_000)?;
        assert_eq!(quick.try_take().unwrap()?, 5);
        assert_eq!(summer(&lua)?.call::<i64>(7)?, 7);
        Ok(())
    })
}
