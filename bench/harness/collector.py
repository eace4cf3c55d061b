"""The times of the collector's steps on each shape of heap, beside the peers' longest stalls."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from .collector_plot import Panel, draw
from .engines import BENCH, BenchError, Command, lua_engine
from .measure import ENVIRONMENT, TIMEOUT_SECONDS, print_row

SCRIPT = BENCH / "collector/shapes.lua"
SHAPES = {
    "parked": "parked tasks",
    "running": "coroutines that keep running",
    "upvalues": "coroutines with open upvalues",
    "stack": "one deep stack",
    "array": "one array",
    "map": "one map",
    "weak": "weak values",
    "ephemerons": "a chain of ephemerons",
    "finalizers": "finalizable objects",
    "growing-strings": "the string table grows",
    "growing-array": "an array grows",
    "growing-map": "a map grows",
    "churning-map": "a map's keys come and go",
    "growing-stack": "a stack grows",
    "growing-queues": "run queue and channel grow",
}
# The shape whose heap is also timed as it is freed.
FREED = "array"
SIZES = [100_000, 1_000_000, 10_000_000]
PEERS = ["lua54", "luajit"]
# Above this the peers take minutes.
MAX_PEER_SIZE = 1_000_000
# Stock Lua goes through the whole table again for each few links.
QUADRATIC = {"ephemerons"}
PERCENTILES = {"median": 50.0, "p99": 99.0, "p99.99": 99.99, "longest": 100.0}
# A lead of 1 means that the worst shape has this 99.99th percentile.
GOAL_MICROSECONDS = 100


def compare(shapes: Sequence[str], size: int | None, peers: Sequence[str], plot: Path | None) -> float:
    """Returns the goal over the worst 99.99th percentile."""
    if unknown := set(shapes) - set(SHAPES):
        raise BenchError(f"unknown shape '{unknown.pop()}'; there are {', '.join(SHAPES)}")
    noise, _ = _run([*lua_engine("neap-off"), SCRIPT, "noise", "1"])
    print_row("noise", "us", {"stall": noise}, decimals=0)
    panels: dict[str, Panel] = {}
    for shape in shapes or SHAPES:
        for count in [size] if size else SIZES:
            arguments: Command = [SCRIPT, shape, str(count)]
            # Stalls are read from os.clock, which would count the compiler's thread.
            stall, report = _run([*lua_engine("neap-off"), "--step-times", *arguments])
            figures = _percentiles(report, "collector") | {"stall": stall}
            if count <= MAX_PEER_SIZE and shape not in QUADRATIC:
                figures |= {peer: _run([*lua_engine(peer), *arguments])[0] for peer in peers}
            rows = {SHAPES[shape]: figures}
            if shape == FREED:
                rows["freeing the isolate"] = _percentiles(report, "freeing")
            for title, row in rows.items():
                panels.setdefault(title, {})[count] = row
                print_row(f"{title:<30} {count:>10,}", "us", row, decimals=0)
    if plot:
        plot.write_text(draw(panels, noise))
    return GOAL_MICROSECONDS / max(row.get("p99.99", 1) for panel in panels.values() for row in panel.values())


def _run(command: Command) -> tuple[float, str]:
    """Returns the longest stall, and what went to stderr."""
    done = subprocess.run(
        command, capture_output=True, text=True, env=ENVIRONMENT, timeout=TIMEOUT_SECONDS, check=False
    )
    found = re.search(r"^stall (\d+)$", done.stdout, re.MULTILINE)
    if done.returncode or not found:
        raise BenchError(f"no figure from {' '.join(map(str, command))}\n{done.stderr[-400:]}")
    return float(found[1]), done.stderr


def _percentiles(report: str, kind: str) -> dict[str, float]:
    histogram = [(int(us), int(count)) for us, count in re.findall(rf"^{kind}-step-us (\d+) (\d+)$", report, re.M)]
    total, seen, figures = sum(count for _, count in histogram), 0, dict[str, float]()
    for microseconds, count in histogram:
        seen += count
        for name, percent in PERCENTILES.items():
            if seen * 100 >= total * percent:
                figures.setdefault(name, microseconds)
    return figures
