"""Running a command, taking the best of several runs, and printing a row of figures."""

import os
import subprocess
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager

from .engines import PEERS, BenchError, Command

# Far longer than any workload takes, so that only a hang reaches it.
TIMEOUT_SECONDS = 300

# The caller's Lua settings would change what is measured.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("LUA_")} | {
    "LUA_PATH": str(PEERS / "lua/?.lua"),
    "ERL_CRASH_DUMP_SECONDS": "0",
}

# Prefixes that keep a server and its load apart.
SERVER_PROCESSOR: Command = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
LOAD_PROCESSOR: Command = ["taskset", "-c", str(max(os.sched_getaffinity(0)))]


def run(command: Command) -> tuple[float, str]:
    """Returns the seconds that the whole process took, and what it printed."""
    start = time.perf_counter()
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=ENVIRONMENT
    ) as process:
        # `communicate(timeout=...)` polls for the exit with sleeps, which would swamp a start-up time.
        watchdog = threading.Timer(TIMEOUT_SECONDS, process.kill)
        watchdog.start()
        try:
            output, errors = process.communicate()
            seconds = time.perf_counter() - start
        finally:
            watchdog.cancel()
    if process.returncode:
        raise BenchError(f"exit status {process.returncode} from {' '.join(map(str, command))}\n{errors.strip()}")
    return seconds, output


@contextmanager
def serving(command: Command, seconds: int) -> Iterator[str]:
    """Starts a server, which prints its port, on one processor for at most this long. Gives its URL."""
    serve: Command = ["timeout", str(seconds), *SERVER_PROCESSOR, *command]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True, env=ENVIRONMENT) as server:
        try:
            assert server.stdout
            port = server.stdout.readline().strip()
            if not port.isdigit():
                raise BenchError(f"{command[0]} did not start a server")
            yield f"http://127.0.0.1:{port}/"
        finally:
            server.terminate()


def best_of(
    runs: int, engines: Iterable[str], sample: Callable[[str], float], best: Callable[[list[float]], float] = min
) -> dict[str, float]:
    """Samples the engines in turn, so that a slow spell of the machine falls on all of them."""
    samples: dict[str, list[float]] = {engine: [] for engine in engines}
    for _ in range(runs):
        for engine, values in samples.items():
            values.append(sample(engine))
    return {engine: best(values) for engine, values in samples.items()}


def print_row(name: str, unit: str, figures: Mapping[str, float], decimals: int) -> None:
    cells = "".join(f"  {engine} {value:,.{decimals}f}" for engine, value in figures.items())
    print(f"{name:<14} {unit:<5}{cells}", flush=True)
