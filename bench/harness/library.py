"""Times each library function beside Lua 5.4."""

from collections.abc import Sequence
from statistics import geometric_mean

from .engines import BENCH, BenchError, lua_engine
from .measure import run

CASES = BENCH / "library"
DRIVER = BENCH / "harness/time_cases.lua"
# Without the JIT, which could drop a call whose result is unused, and whose thread `os.clock` would count.
OURS, PEER = "neap-off", "lua54"
WORST_SHOWN = 10


def compare(names: Sequence[str], runs: int, shows_all: bool) -> dict[str, float]:
    """Returns the mean lead and the least."""
    known = sorted(path.stem for path in CASES.glob("*.lua"))
    if unknown := [name for name in names if name not in known]:
        raise BenchError(f"no cases for '{unknown[0]}'; the libraries are {', '.join(known)}")

    times: dict[str, tuple[float, float]] = {}
    for name in names or known:
        cases = _time_library(name, runs)
        leads = [peer / ours for ours, peer in cases.values()]
        print(f"{name:<14} {len(leads):>3} cases  {geometric_mean(leads):.2f}x (worst {min(leads):.2f}x)", flush=True)
        times |= cases

    lead = {case: peer / ours for case, (ours, peer) in times.items()}
    for case in lead if shows_all else sorted(lead, key=lead.__getitem__)[:WORST_SHOWN]:
        ours, peer = times[case]
        print(f"  {case:<44} ns  {OURS} {ours:>12,.0f}  {PEER} {peer:>12,.0f}  {lead[case]:.2f}x")
    return {"library": geometric_mean(lead.values()), "library-worst": min(lead.values())}


def _time_library(name: str, runs: int) -> dict[str, tuple[float, float]]:
    """Returns each case's best nanoseconds on neap and on the peer."""
    samples: dict[str, dict[str, list[float]]] = {OURS: {}, PEER: {}}
    for _ in range(runs):
        for engine, cases in samples.items():
            for line in run([*lua_engine(engine), DRIVER, CASES / f"{name}.lua"])[1].splitlines():
                nanoseconds, case = line.split("\t")
                cases.setdefault(case, []).append(float(nanoseconds))
    return {f"{name}: {case}": (min(ours), min(samples[PEER][case])) for case, ours in samples[OURS].items()}
