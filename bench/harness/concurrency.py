"""Workloads that measure themselves: each is written once per peer, and prints `NAME VALUE UNIT` last."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .engines import PEERS, RUST_PEERS, BenchError, Command, erlang_modules, go_peer, lua_engine, program
from .measure import LOAD_PROCESSOR, best_of, print_row, run, serving


@dataclass(frozen=True)
class Workload:
    size: int
    unit: str
    peers: Sequence[str]
    through_rust_api: bool = False


_LUAS = ["luajit", "luau-native", "lua54"]
_RUNTIMES = ["go", "erlang", "tokio-mimalloc"]
_TASKS = [*_RUNTIMES, *_LUAS]
_STATES = ["mlua-lua54", "mlua-luau", "piccolo"]
_MLUAS = ["mlua-lua54", "mlua-luau"]

# The workloads that `objects` stands for, with their sizes.
OBJECTS = {
    **dict.fromkeys(["userdata-method", "userdata-field", "userdata-new"], 3_000_000),
    **dict.fromkeys(["table-get", "table-set", "table-pairs", "table-list"], 3_000_000),
    **dict.fromkeys(["serde-to", "serde-from"], 200_000),
}

WORKLOADS = {
    "generator": Workload(10_000_000, "ns", ["go", *_LUAS]),
    "spawn": Workload(1_000_000, "ns", _TASKS),
    "idle": Workload(1_000_000, "bytes", _TASKS),
    "pingpong": Workload(1_000_000, "ns", [*_TASKS, "may"]),
    "ring": Workload(2_000_000, "ns", [*_TASKS, "may"]),
    "skynet": Workload(1_000_000, "ms", _TASKS),
    "sleepers": Workload(100_000, "ns", _RUNTIMES),
    "fairness": Workload(8, "us", ["go", "erlang"]),
    "gcpause": Workload(1_000_000, "us", ["go", *_LUAS]),
    "http": Workload(100, "req/s", [*_RUNTIMES, "may"]),
    "sandbox": Workload(10_000, "us", _STATES, through_rust_api=True),
    "sandbox-mem": Workload(10_000, "bytes", _STATES, through_rust_api=True),
    "hostcall": Workload(10_000_000, "ns", _STATES, through_rust_api=True),
    "hostcall-lua": Workload(2_000_000, "ns", _STATES, through_rust_api=True),
    "hostcall-async": Workload(1_000_000, "ns", _STATES, through_rust_api=True),
    **{name: Workload(size, "ns", _MLUAS, through_rust_api=True) for name, size in OBJECTS.items()},
    "fiber-switch": Workload(10_000_000, "ns", ["corosensei"], through_rust_api=True),
    "fiber": Workload(100_000, "ns", ["corosensei", "may"], through_rust_api=True),
    "fiber-mem": Workload(100_000, "bytes", ["corosensei", "may"], through_rust_api=True),
    # What the peers reach with special handling. These run only with --peers-only.
    "idle-min": Workload(1_000_000, "bytes", ["tokio-mimalloc"]),
    "fiber-pooled": Workload(10_000_000, "ns", ["corosensei", "may"]),
    "fiber-mem-slab": Workload(100_000, "bytes", ["corosensei"]),
}

# The workloads that `concurrency` stands for: those that neap supports.
SUPPORTED = ["generator", "spawn", "idle", "pingpong", "ring", "skynet", "sleepers", "fairness", "gcpause", "http"]

# Figures are printed to one decimal, so a figure of 0.0 stands for at most this.
RESOLUTION = 0.05


def compare(name: str, engines: Sequence[str], size: int | None, threads: str, runs: int) -> float | None:
    """Returns neap's lead over the best peer, if neap is among the engines."""
    workload = WORKLOADS[name]
    size = size or workload.size
    commands = {engine: _command(engine, name, str(size), threads) for engine in engines}
    if name == "http":
        figures = best_of(runs, engines, lambda engine: _requests_per_second(commands[engine], size), max)
    else:
        figures = best_of(runs, engines, lambda engine: _reported_figure(commands[engine], name))
    print_row(name, workload.unit, figures, decimals=1)

    ours = figures.pop("neap", None)
    if ours is None:
        return None
    return ours / max(figures.values()) if name == "http" else min(figures.values()) / max(ours, RESOLUTION)


def _command(engine: str, name: str, size: str, threads: str) -> Command:
    if engine == "neap":
        if WORKLOADS[name].through_rust_api:
            return [program("neap-bench"), name, size]
        if name != "gcpause":
            return [*lua_engine("neap"), PEERS / "neap/bench.lua", name, size]
        engine = "neap-off"  # stalls are read from os.clock, which would count the compiler's thread
    if engine == "go":
        return [go_peer(), name, size, threads]
    if engine == "erlang":
        flags = ["-noinput", "+S", f"{threads}:{threads}", "+P", "2097152", "-kernel", "logger_level", "warning"]
        if name == "sleepers":
            flags += ["+sbwt", "none"]  # busy waiting would count as CPU time
        return [program("erl"), *flags, "-pa", erlang_modules(), "-run", "peers", "main", name, size]
    if engine in RUST_PEERS:
        return [program(engine), name, size, threads]
    if engine == "lua54-gen":
        return [*_command("lua54", name, size, threads), "generational"]
    return [*lua_engine(engine), PEERS / "lua/bench.lua", name, size]


def _reported_figure(command: Command, name: str) -> float:
    _, output = run(command)
    found = re.search(rf"^{name} ([\d.]+) {WORKLOADS[name].unit}\n\Z", output, re.MULTILINE)
    if not found:
        raise BenchError(f"{command[0]} gave no figure for {name}: {output[-200:]!r}")
    return float(found[1])


def _requests_per_second(command: Command, connections: int) -> float:
    with serving(command, seconds=20) as url:
        _, report = run([*LOAD_PROCESSOR, "wrk", "-t1", f"-c{connections}", "-d3s", url])
    rate = re.search(r"^Requests/sec:\s*([\d.]+)", report, re.MULTILINE)
    if not rate or re.search("Socket errors|Non-2xx", report):
        raise BenchError(f"wrk saw errors from {command[0]}:\n{report}")
    return float(rate[1])
