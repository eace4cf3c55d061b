"""Whole-process times: of the compute workloads, of published programs, of small idioms, and of an empty program."""

from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean, median

from . import debian
from .engines import BENCH, BenchError, Command, lua_engine
from .measure import best_of, print_row, run

WORKLOADS = BENCH / "workloads"
UNSEEN = BENCH / "unseen"
PUBLISHED = BENCH / "published"
IDIOMS = BENCH / "idioms"
IDIOM_DRIVER = BENCH / "harness/run_idiom.lua"
WORST_SHOWN = 10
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
    times = []
    for program in programs:
        able = [peer for peer in peers if peer == "lua54" or not program.read_text().startswith("-- Needs Lua 5.4.")]
        expected = _recorded_output(program) if scale == 1 else None
        times.append(_time_program(program.stem, [*ours, *able], [program, f"{scale:g}"], runs, expected))
        print_row(program.stem, "s", times[-1], decimals=3)
    return _leads(ours, peers, times)


def compare_published(runs: int) -> dict[str, float]:
    """Returns the mean lead over Lua 5.4."""
    # That folder's lua-MessagePack knows no integers.
    folders = [debian.MODULES.with_name("5.3"), debian.MODULES]
    path = ";".join(f"{folder}/?.lua;{folder}/?/init.lua" for folder in folders)
    ours, setup, times = ["neap", "neap-off"], ["-e", f"package.path, package.cpath = [[{path}]], ''"], []
    for program in sorted(PUBLISHED.glob("*.lua")):
        times.append(_time_program(program.stem, [*ours, "lua54"], [*setup, program], runs))
        print_row(program.stem, "s", times[-1], decimals=3)
    return {"published": _leads(ours, ["lua54"], times)["neap"]}


def compare_idioms(runs: int, shows_all: bool) -> dict[str, float]:
    """Returns the mean lead over Lua 5.4, and the least."""
    times = {}
    for path in sorted(IDIOMS.glob("*.lua")):
        for name in run([*lua_engine("lua54"), IDIOM_DRIVER, path])[1].splitlines():
            times[name] = _time_program(name, ["neap", "lua54"], [IDIOM_DRIVER, path, name], runs)
    lead = {name: seconds["lua54"] / seconds["neap"] for name, seconds in times.items()}
    for name in sorted(lead, key=lead.__getitem__)[: None if shows_all else WORST_SHOWN]:
        print(f"  {name:<32} ms  neap {1e3 * times[name]['neap']:>6.1f}  {lead[name]:.2f}x")
    return {"idioms": _leads(["neap"], ["lua54"], list(times.values()))["neap"], "idioms-worst": min(lead.values())}


def _leads(ours: Sequence[str], peers: Sequence[str], times: Sequence[dict[str, float]]) -> dict[str, float]:
    leads: dict[str, float] = {}
    for engine in ours:
        for peer in peers:
            speedups = [seconds[peer] / seconds[engine] for seconds in times if peer in seconds]
            if not speedups:
                continue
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


def _time_program(
    name: str, engines: Sequence[str], arguments: Command, runs: int, expected: str | None = None
) -> dict[str, float]:
    """With nothing `expected`, all engines must print the same."""
    commands = {engine: [*lua_engine(engine), *arguments] for engine in engines}

    def sample(engine: str) -> float:
        nonlocal expected
        seconds, output = run(commands[engine])
        if expected is None:
            expected = output
        if output != expected:
            raise BenchError(f"{name} printed {output[-200:]!r} on {engine}, not {expected[-200:]!r}")
        return seconds

    return best_of(runs, engines, sample)


def _recorded_output(program: Path) -> str | None:
    if program.parent != WORKLOADS:
        return None
    lines = (WORKLOADS / "expected.txt").read_text().splitlines(keepends=True)
    return next((line for line in lines if line.startswith(f"{program.stem} ")), None)
