"""Whole-process times: of the compute workloads, and of an empty program."""

from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean, median

from .engines import BENCH, BenchError, lua_engine
from .measure import best_of, print_row, run

WORKLOADS = BENCH / "workloads"
PEERS = ["lua54", "luau-interrupt", "luajit"]

# One launch is too short to time, so a run of `startup` is the median of this many.
LAUNCHES = 100


def find_programs(names: Sequence[str]) -> list[Path]:
    """Resolves workload names and paths of Lua files. With none, returns every workload."""
    bundled = {path.stem: path for path in sorted(WORKLOADS.glob("*.lua"))}
    programs = [bundled.get(name, Path(name).resolve()) for name in names]
    for program in programs:
        if not program.is_file():
            raise BenchError(f"'{program}' is not a file; the workloads are {', '.join(bundled)}")
    return programs or list(bundled.values())


def compare(
    ours: Sequence[str], peers: Sequence[str], programs: Sequence[Path], scale: float, runs: int
) -> dict[str, float]:
    """Returns the mean speed-up of each of our engines over the first peer."""
    times = [_time_program(program, [*ours, *peers], scale, runs) for program in programs]
    leads: dict[str, float] = {}
    for engine in ours:
        for peer in peers:
            speedups = [seconds[peer] / seconds[engine] for seconds in times]
            mean = geometric_mean(speedups)
            print(f"{engine} over {peer}: {mean:.2f}x (worst {min(speedups):.2f}x)")
            leads.setdefault(engine, mean)
    return leads


def startup(engines: Sequence[str], runs: int) -> dict[str, float]:
    """Returns the milliseconds that each engine takes to start, run nothing and exit."""

    def sample(engine: str) -> float:
        return 1e3 * median(run([*lua_engine(engine), "-e", ""])[0] for _ in range(LAUNCHES))

    milliseconds = best_of(runs, engines, sample)
    print_row("startup", "ms", milliseconds, decimals=2)
    return milliseconds


def _time_program(program: Path, engines: Sequence[str], scale: float, runs: int) -> dict[str, float]:
    commands = {engine: [*lua_engine(engine), program, f"{scale:g}"] for engine in engines}
    expected = _recorded_output(program) if scale == 1 else None

    def sample(engine: str) -> float:
        nonlocal expected
        seconds, output = run(commands[engine])
        if expected is None:
            expected = output
        if output != expected:
            raise BenchError(f"{program.name} printed {output[-200:]!r} on {engine}, not {expected[-200:]!r}")
        return seconds

    seconds = best_of(runs, engines, sample)
    print_row(program.stem, "s", seconds, decimals=3)
    return seconds


def _recorded_output(program: Path) -> str | None:
    if program.parent != WORKLOADS:
        return None
    lines = (WORKLOADS / "expected.txt").read_text().splitlines(keepends=True)
    return next((line for line in lines if line.startswith(f"{program.stem} ")), None)
