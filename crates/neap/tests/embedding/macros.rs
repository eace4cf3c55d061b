//! `chunk!` and the derives.

use crate::{block_on, each, fails};
use neap::{FromLua, Lua, Result, Table, UserData, Variadic, chunk};

#[derive(Clone, Debug, PartialEq, FromLua, UserData)]
struct Purse {
    coins: i64,
    #[lua(get, name = "owner")]
    name: String,
    #[lua(set)]
    pin: u16,
    #[lua(skip)]
    secret: (),
}

#[neap::userdata_impl]
impl Purse {
    const CURRENCY: &str = "ducat";
    #[lua(meta, name = "__name")]
    const KIND: &str = "purse";

    #[lua(infallible)]
    fn new(name: &str, coins: Option<i64>) -> Self {
        Purse { coins: coins.unwrap_or(0), name: name.into(), pin: 0, secret: () }
    }

    fn pay(&mut self, to: &mut Self, sums: Variadic<i64>) -> Result<i64> {
        let sum: i64 = sums.iter().sum();
        (self.coins, to.coins) = (self.coins - sum, to.coins + sum);
        if self.coins < 0 { Err(neap::Error::runtime("overdrawn")) } else { Ok(self.coins) }
    }

    fn tag(&self, lua: &Lua, label: &[u8]) -> Result<Table> {
        lua.create_sequence_from([label.len(), self.pin.into()])
    }

    #[lua(infallible)]
    fn melt(self) -> i64 {
        self.coins
    }

    async fn earn(&mut self, _: Lua, reason: &str) -> Result<usize> {
        tokio::task::yield_now().await;
        self.coins += 1;
        Ok(reason.len())
    }

    #[lua(getter, infallible, name = "half")]
    fn get_half(&self) -> i64 {
        self.coins / 2
    }

    #[lua(setter, infallible, name = "half")]
    fn set_half(&mut self, half: i64) {
        self.coins = 2 * half;
    }

    #[lua(field)]
    fn rates(lua: &Lua) -> Result<Table> {
        lua.create_sequence_from([3])
    }

    #[lua(meta, infallible)]
    fn __add(left: &Self, right: Self) -> i64 {
        left.coins + right.coins
    }

    #[lua(meta, infallible, name = "__len")]
    fn size(&self) -> i64 {
        self.hidden()
    }

    #[lua(skip)]
    fn hidden(&self) -> i64 {
        self.coins
    }

    #[cfg(any())]
    fn absent(&self) {}
}

#[derive(UserData)]
enum Bare {
    One,
}

#[test]
fn derived_fields_and_methods_reach_scripts() -> Result<()> {
    each(|lua| {
        let (class, bare) = (lua.create_proxy::<Purse>()?, Bare::One);
        let script = lua.load(chunk! {
            local a, b = $class.new("ann", 10), $class.new "bo"
            a.pin, b.half = 7, 4
            assert(a:pay(b, 1, 2) == 7 and b.coins == 11 and b.half == 5 and #a == 7 and a + b == 18)
            assert(a.owner == "ann" and a.pin == nil and a.secret == nil and a.hidden == nil and a.absent == nil)
            assert(not pcall(function() a.owner = "cy" end) and type($bare) == "userdata")
            assert(table.concat(a:tag "abc", " ") == "3 7" and a.CURRENCY == "ducat" and a.rates == b.rates)
            assert(tostring(a):find "^purse" and a:earn "work" == 4)
            assert(select(2, pcall(b.pay, b, $class.new "cy", 99)) == "overdrawn")
            assert(b:melt() == -88 and not pcall(b.melt, b))
            return a
        });
        assert_eq!(block_on(script.eval_async::<Purse>())?, Purse { pin: 7, ..Purse::new("ann", Some(8)) });
        fails(lua.load("5").eval::<Purse>(), "error converting Lua integer to Purse");
        Ok(())
    })
}

#[test]
fn a_chunk_keeps_its_spacing_and_its_lines() -> Result<()> {
    let lua = Lua::new();
    let text = chunk! {
        -- the rest of this line is a comment
        local t = { [ [[a b]] ] = 1e2, n = - -3 }
        if t.n ~= 3 then goto done end
        do return t["a b"] .. "\t" .. 0x10 .. #{...} end
        ::done::
    };
    assert_eq!(lua.load(text).call::<String>((1, 2))?, "100.0\t162");
    let failing = lua.load(chunk! {

        error "here"
    });
    fails(failing.set_name("=macro").exec(), "macro:3: here");
    Ok(())
}

#[test]
fn captures_stay_out_of_the_globals() -> Result<()> {
    let (lua, table, r#type) = (Lua::new(), vec![1, 2], 4);
    lua.load(chunk! { sum = $table[1] + $table[2] + math.abs($r#type) }).exec()?;
    assert_eq!(lua.load("sum .. type(table.concat)").eval::<String>()?, "7function");
    let (environment, step) = (lua.create_table_from([("sum", 1)])?, 2);
    assert_eq!(lua.load(chunk! { sum + $step }).set_environment(environment).eval::<i64>()?, 3);
    Ok(())
}
