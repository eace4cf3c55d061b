"""Prints neap beside its peers. A lead of 2 means twice as good."""

import argparse
import sys
from pathlib import Path

from . import collector, compute, concurrency, debian, lead_chart, library, memory, server
from .engines import BenchError

# The parts that time the compute workloads, and the engine that each one judges.
TIERS = {"compute": "neap", "interpreter": "neap-off"}
DEFAULT_PARTS = [*TIERS, "concurrency", "startup"]
# One measurement gives both: the geometric mean of the library's cases, and the worst of them.
LIBRARY_PARTS = ["library", "library-worst"]
IDIOM_PARTS = ["idioms", "idioms-worst"]
MEMORY_PARTS = ["memory", "memory-worst"]
COLLECTOR_PARTS = ["collector", *MEMORY_PARTS, "burst"]
OTHER_PARTS = ["unseen", "published", *IDIOM_PARTS, "c-modules", *COLLECTOR_PARTS, *LIBRARY_PARTS, "objects", "server"]
OTHER_PARTS += concurrency.WORKLOADS
GROUPS = {"concurrency": concurrency.SUPPORTED, "objects": list(concurrency.OBJECTS)}


def main() -> int:
    """Returns the exit status: 1 if a lead is below its floor, 2 if something could not be measured."""
    options = _parser().parse_args()
    floors: dict[str, float] = {}
    for part, floor in options.parts or [(part, 0.0) for part in DEFAULT_PARTS]:
        floors |= dict.fromkeys(GROUPS.get(part, [part]), floor)

    try:
        leads = _measure(list(floors), options)
    except (BenchError, OSError) as error:
        print(f"compare: {error}", file=sys.stderr)
        return 2

    if leads:
        print("\nlead: " + ", ".join(f"{part} {lead:.2f}x" for part, lead in leads.items()))
    if options.chart:
        options.chart.write_text(lead_chart.draw(leads), encoding="utf-8")
    short = [f"{part} {lead:.2f}x < {floors[part]:g}x" for part, lead in leads.items() if lead < floors[part]]
    if short:
        print("below the floor: " + ", ".join(short))
    return 1 if short else 0


def _measure(parts: list[str], options: argparse.Namespace) -> dict[str, float]:
    leads: dict[str, float] = {}
    neap = [] if options.peers_only else ["neap"]
    if neap:
        debian.require_packages(parts)

    if tiers := [part for part in TIERS if part in parts]:
        ours = {TIERS[part]: part for part in tiers if neap}
        programs = compute.find_programs(options.program)
        means = compute.compare(list(ours), options.against or compute.PEERS, programs, options.scale, options.runs)
        leads |= {ours[engine]: mean for engine, mean in means.items()}

    if neap and "unseen" in parts:
        programs, peers = sorted(compute.UNSEEN.glob("*.lua")), options.against or compute.PEERS
        leads["unseen"] = compute.compare(neap, peers, programs, options.scale, options.runs)["neap"]

    if neap and "published" in parts:
        leads |= compute.compare_published(options.runs)

    if neap and any(part in parts for part in IDIOM_PARTS):
        figures = compute.compare_idioms(options.runs, options.all_cases)
        leads |= {part: lead for part, lead in figures.items() if part in parts}

    for part in parts:
        if workload := concurrency.WORKLOADS.get(part):
            engines = [*neap, *(options.against or workload.peers)]
            lead = concurrency.compare(part, engines, options.size, options.threads, options.runs)
            if lead is not None:
                leads[part] = lead

    if neap and any(part in parts for part in LIBRARY_PARTS):
        figures = library.compare(options.library, options.runs, options.all_cases)
        leads |= {part: lead for part, lead in figures.items() if part in parts}

    if neap and "c-modules" in parts:
        leads["c-modules"] = library.compare_c_modules(options.runs)

    if neap and "server" in parts:
        server.measure(options.runs)

    if neap and "collector" in parts:
        peers = options.against or collector.PEERS
        leads["collector"] = collector.compare(options.shape, options.size, peers, options.plot)

    if neap and any(part in parts for part in MEMORY_PARTS):
        figures = memory.compare(compute.find_programs(options.program), options.scale, options.runs)
        leads |= {part: lead for part, lead in figures.items() if part in parts}

    if neap and "burst" in parts:
        leads["burst"] = memory.compare_bursts()

    if "startup" in parts:
        milliseconds = compute.startup([*neap, "lua54"], options.runs)
        if neap:
            leads["startup"] = milliseconds["lua54"] / milliseconds["neap"]
    return leads


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"Parts: {', '.join(DEFAULT_PARTS)} (together the default), or {', '.join(OTHER_PARTS)}.",
    )
    add = parser.add_argument
    add("parts", nargs="*", type=_part, metavar="PART[=FLOOR]", help="exit 1 if neap's lead is below FLOOR")
    add("--runs", type=_count, default=3, metavar="N", help="the best of N runs counts (default 3)")
    add("--against", type=_names, metavar="PEER,...", help="compare with these peers only")
    add("--peers-only", action="store_true", help="leave neap out")
    add("--program", action="append", default=[], metavar="NAME|FILE", help="compute: time only this; repeatable")
    add("--scale", type=float, default=1.0, metavar="X", help="compute: multiply each program's work")
    add("--library", action="append", default=[], metavar="NAME", help="library: time only this one; repeatable")
    add("--all-cases", action="store_true", help="library, idioms: print every case, not only the worst")
    add("--shape", action="append", default=[], metavar="NAME", help="collector: time only this one; repeatable")
    add("--plot", type=Path, metavar="FILE", help="collector: write the plot there, as SVG")
    add("--chart", type=Path, metavar="FILE", help="draw the leads there, as SVG")
    add("--size", type=_count, metavar="N", help="how many tasks, messages, connections or objects")
    add("--threads", default="1", metavar="N", help="concurrency: threads for Go, Erlang, Tokio and may (default 1)")
    return parser


def _part(text: str) -> tuple[str, float]:
    part, _, floor = text.partition("=")
    if part not in DEFAULT_PARTS and part not in OTHER_PARTS:
        raise argparse.ArgumentTypeError(f"unknown part '{part}'; --help lists them")
    try:
        return part, float(floor or 0)
    except ValueError:
        raise argparse.ArgumentTypeError(f"a floor must be a number, got '{floor}'") from None


def _count(text: str) -> int:
    if not text.isdigit() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number, 1 or more, got '{text}'")
    return int(text)


def _names(text: str) -> list[str]:
    names = text.split(",")
    if any(name in TIERS.values() for name in names):
        raise argparse.ArgumentTypeError("neap is not one of its own peers")
    return names
