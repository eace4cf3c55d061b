//! A game loop with no executor: 5,000 scripted entities get a budget in each frame, and one is stuck in a loop.

use neap::{AsyncCall, ClockKind, Lua, LuaOptions, Result};
use std::time::{Duration, Instant};

const ENTITIES: usize = 5000;
const FRAMES: i64 = 60;
const FRAME: Duration = Duration::from_micros(16_667);
/// Enough for every entity's turn, and a few slices over.
const BUDGET: u64 = 60_000;

const ENTITY: &str = "
    local task = require 'neap.task'
    return function(id)
        while id == 0 do end
        while true do
            move(id, 1)
            task.sleep(1 / 60)
        end
    end";

struct World {
    positions: Vec<i64>,
}

fn main() -> Result<()> {
    let lua = Lua::new_with(LuaOptions::new().clock(ClockKind::Manual).slice(1000));
    let move_entity = lua.create_function(|lua, (id, distance): (usize, i64)| {
        lua.with_lent(|world: &mut World| world.positions.get_mut(id).map(|position| *position += distance).is_some())
    })?;
    lua.globals().set("move", move_entity)?;
    let behaviour: neap::Function = lua.load(ENTITY).set_name("=entity").eval()?;
    let entities = (0..ENTITIES).map(|id| behaviour.spawn(id)).collect::<Result<Vec<AsyncCall<()>>>>()?;

    let (mut world, start) = (World { positions: vec![0; ENTITIES] }, Instant::now());
    for _ in 0..FRAMES {
        lua.lend(&mut world, || lua.step(BUDGET))?;
        lua.advance_clock(FRAME)?;
    }

    assert!(world.positions[1..].iter().all(|&position| position == FRAMES), "an entity has missed a frame");
    let [stuck, other] = [0, 1].map(|id| entities[id].reductions());
    println!(
        "{:.2?} a frame; the stuck entity spent {stuck} reductions, and another {other}",
        start.elapsed() / FRAMES as u32
    );
    Ok(())
}

#[test]
fn every_other_entity_moves_in_every_frame() -> Result<()> {
    main()
}
