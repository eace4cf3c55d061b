"""Loads the example server with good scripts, alone and beside scripts that never end."""

import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from .engines import BENCH, BenchError, Command, example
from .measure import LOAD_PROCESSOR, run, serving

SECONDS = 5


@dataclass(frozen=True)
class Script:
    source: str
    # Every answer must hold this.
    answer: str
    connections: int = 1


@dataclass(frozen=True)
class Load:
    requests: int
    median_us: int
    p99_us: int


GOOD = {"good": Script("local sum = 0 for i = 1, 1000 do sum = sum + #tostring(i) end return sum", "2893", 4)}
BAD = {
    "loop": Script("while true do end", "limit on reductions"),
    "recurse": Script("local function deep() return 1 + deep() end return deep()", "stack overflow"),
    "backtrack": Script("return ('a'):rep(100):find(('a*'):rep(20) .. '%f[b]')", "in function 'string.find'"),
    "allocate": Script("local all = {} for i = 1, math.huge do all[i] = ('x'):rep(1000) end", "not enough memory"),
}


def measure(runs: int) -> None:
    """Prints the run with the best p99, of each kind."""
    with serving([example("script_server")], seconds=2 * runs * (SECONDS + 5)) as url:
        for title, scripts in {"alone": GOOD, "with the bad": GOOD | BAD}.items():
            loads = min((_load_all(url, scripts) for _ in range(runs)), key=lambda loads: loads["good"].p99_us)
            good = loads.pop("good")
            errors = "".join(f"  {name} {load.requests:,}" for name, load in loads.items())
            figures = f"p99 {good.p99_us:,} us  median {good.median_us:,} us  {good.requests // SECONDS:,} req/s"
            print(f"good scripts {title:<13} {figures}{errors and '  errors:' + errors}", flush=True)


def _load_all(url: str, scripts: Mapping[str, Script]) -> dict[str, Load]:
    with ThreadPoolExecutor(len(scripts)) as pool:
        return dict(zip(scripts, pool.map(lambda script: _load(url, script), scripts.values()), strict=True))


def _load(url: str, script: Script) -> Load:
    wrk: Command = ["wrk", "-t1", f"-c{script.connections}", f"-d{SECONDS}s", f"--timeout={SECONDS}s"]
    wrk = [*wrk, "-s", BENCH / "server/post.lua", url]
    _, report = run([*LOAD_PROCESSOR, *wrk, "--", script.source, script.answer])
    found = re.search(r"^figures\t([1-9]\d*)\t0\t(\d+)\t(\d+)$", report, re.MULTILINE)
    if not found:
        raise BenchError(f"not every answer to '{script.source}' held '{script.answer}':\n{report}")
    return Load(*map(int, found.groups()))
