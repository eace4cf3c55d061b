//! What an endless script does to the timers of the Tokio runtime that it is on.

use crate::probe::Measure;
use neap::Lua;
use std::time::{Duration, Instant};

const SLEEP: Duration = Duration::from_millis(1);
/// Its reductions are of the slow kind, so each poll is long.
const ENDLESS: &str = "while true do last = ('%d %s'):format(1, {}):upper() end";

/// The 99th percentile. Tokio rounds each sleep up by as much as a millisecond.
fn lateness(sleeps: u64, scripts: usize) -> Measure {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    for _ in 0..scripts {
        runtime.spawn(async { Lua::new().load(ENDLESS).exec_async().await });
    }
    let mut late: Vec<_> = runtime.block_on(async {
        let mut late = Vec::new();
        for _ in 0..sleeps {
            let start = Instant::now();
            tokio::time::sleep(SLEEP).await;
            late.push(start.elapsed() - SLEEP);
        }
        late
    });
    late.sort();
    println!("median {:.0?}", late[late.len() / 2]);
    (late[late.len() * 99 / 100].as_secs_f64() * 1e6, "us")
}

pub fn beside_a_script(sleeps: u64) -> Measure {
    lateness(sleeps, 1)
}

pub fn alone(sleeps: u64) -> Measure {
    lateness(sleeps, 0)
}
