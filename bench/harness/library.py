"""Times each library function, and calls into C modules, beside Lua 5.4."""

from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean

from .engines import BENCH, BenchError, Command, empty_c_module, lua_engine
from .measure import run

CASES = BENCH / "library"
DRIVER = BENCH / "harness/time_cases.lua"
# Without the JIT, which could drop a call whose result is unused, and whose thread `os.clock` would count.
OURS, PEER = "neap-off", "lua54"
C_CASES = BENCH / "c-modules/cases.lua"
# Debian's, which finds Debian's modules.
C_PEER = "lua5.4"
WORST_SHOWN = 10


def compare(names: Sequence[str], runs: int, shows_all: bool) -> dict[str, float]:
    """Returns the mean lead and the least."""
    known = sorted(path.stem for path in CASES.glob("*.lua"))
    if unknown := [name for name in names if name not in known]:
        raise BenchError(f"no cases for '{unknown[0]}'; the libraries are {', '.join(known)}")

    times: dict[str, tuple[float, float]] = {}
    for name in names or known:
        cases = _time_cases(CASES / f"{name}.lua", lua_engine(OURS), lua_engine(PEER), runs)
        cases = {f"{name}: {case}": pair for case, pair in cases.items()}
        leads = [peer / ours for ours, peer in cases.values()]
        print(f"{name:<14} {len(leads):>3} cases  {geometric_mean(leads):.2f}x (worst {min(leads):.2f}x)", flush=True)
        times |= cases

    lead = {case: peer / ours for case, (ours, peer) in times.items()}
    for case in lead if shows_all else sorted(lead, key=lead.__getitem__)[:WORST_SHOWN]:
        _show(case, OURS, *times[case])
    return {"library": geometric_mean(lead.values()), "library-worst": min(lead.values())}


def compare_c_modules(runs: int) -> float:
    """Returns the least lead."""
    setup = ["-e", f"EMPTY_MODULE = [[{empty_c_module()}]]"]
    times = _time_cases(C_CASES, [*lua_engine("neap"), *setup], [C_PEER, *setup], runs)
    for case, (ours, peer) in times.items():
        _show(case, "neap", ours, peer)
    return min(peer / ours for ours, peer in times.values())


def _show(case: str, engine: str, ours: float, peer: float) -> None:
    print(f"  {case:<44} ns  {engine} {ours:>12,.0f}  {PEER} {peer:>12,.0f}  {peer / ours:.2f}x")


def _time_cases(path: Path, neap: Command, peer: Command, runs: int) -> dict[str, tuple[float, float]]:
    """Returns each case's best nanoseconds on neap and on the peer."""
    samples: dict[str, dict[str, list[float]]] = {OURS: {}, PEER: {}}
    commands = {OURS: neap, PEER: peer}
    for _ in range(runs):
        for engine, cases in samples.items():
            for line in run([*commands[engine], DRIVER, path])[1].splitlines():
                nanoseconds, case = line.split("\t")
                cases.setdefault(case, []).append(float(nanoseconds))
    return {case: (min(ours), min(samples[PEER][case])) for case, ours in samples[OURS].items()}
