"""Peak memory of the compute workloads, less that of a program which does nothing.

The figure is the process's anonymous resident memory, so it has the allocator's waste and the compiler's scratch in it.
It leaves out pages of the executable, which the system maps in runs of up to 2 MiB and shares among processes.
"""

import re
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean, median

from .engines import BENCH, BenchError, Command, lua_engine
from .measure import ENVIRONMENT, best_of, print_row, run

# Without the JIT, whose own memory is not part of the measure. No table is then optimised away.
OURS, PEER = "neap-off", "lua54"
# Shown beside them, with the JIT's memory in it.
WHOLE = "neap"
# It lasts long enough to be sampled.
EMPTY = "repeat until os.clock() > 0.02"
SAMPLE_SECONDS = 0.001
BURSTS = ["tables", "strings", "texts", "coroutines", "stacks"]


def compare(programs: Sequence[Path], scale: float, runs: int) -> dict[str, float]:
    """Returns the leads over stock Lua: their geometric mean, and the worst."""
    empty = {engine: median(_peak([*lua_engine(engine), "-e", EMPTY]) for _ in range(5)) for engine in [OURS, PEER]}
    print_row("empty run", "KiB", empty, decimals=0)
    leads = []
    for program in programs:

        def sample(engine: str, program: Path = program) -> float:
            return _peak([*lua_engine(engine), program, f"{scale:g}"]) - empty[PEER if engine == PEER else OURS]

        peaks = best_of(runs, [OURS, PEER, WHOLE], sample, median)
        print_row(program.stem, "KiB", peaks, decimals=0)
        leads.append(peaks[PEER] / max(peaks[OURS], 1))
    return {"memory": geometric_mean(leads), "memory-worst": min(leads)}


def compare_bursts() -> float:
    """Returns the least factor by which a collection shrinks the process after a burst."""
    factors = []
    for burst in BURSTS:
        figures: dict[str, float] = {}
        for engine in [OURS, PEER]:
            peak, after = map(float, run([*lua_engine(engine), BENCH / "collector/burst.lua", burst])[1].split())
            figures |= {f"{engine} peak": peak, f"{engine} after": after}
        print_row(burst, "MiB", figures, decimals=1)
        factors.append(figures[f"{OURS} peak"] / max(figures[f"{OURS} after"], 0.1))
    return min(factors)


def _peak(command: Command) -> float:
    """The system keeps no high-water mark for this kind of memory, so it is sampled."""
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=ENVIRONMENT) as process:
        while process.poll() is None:
            try:
                report = Path(f"/proc/{process.pid}/smaps_rollup").read_text()
            except ProcessLookupError:
                continue
            peak = max([peak, *map(int, re.findall(r"^Anonymous: +(\d+)", report, re.MULTILINE))])
            time.sleep(SAMPLE_SECONDS)
    if process.returncode:
        raise BenchError(f"exit status {process.returncode} from {' '.join(map(str, command))}")
    return peak
