"""Keeps both example servers under a steady load on loopback, with runaway scripts mixed in.

Run it from `bench` as `python3 -m harness.soak`. The exit status is 1 if an answer is wrong, or if memory, descriptors,
latency or processor time per request is greater in the last quarter than in the second.
"""

import argparse
import itertools
import os
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from .engines import BENCH, BenchError, Command, example, program
from .measure import ENVIRONMENT
from .server import BAD, GOOD

GOOD_PER_SECOND = 20
PATIENCE_SECONDS = 60
QUARTERS = 4
# What a figure of the last quarter may be: the second quarter's, times the first number, plus the second.
ALLOWANCES = {
    "resident MiB": (1.1, 2.0),
    "descriptors": (1.0, 3.0),
    "threads": (1.0, 1.0),
    "CPU ms/request": (1.3, 0.0),
    "median ms": (2.0, 1.0),
    "p99 ms": (3.0, 20.0),
}


@dataclass(frozen=True)
class Request:
    sent: bytes
    # The answer must hold this. With None, the client leaves without waiting for one.
    answer: str | None


def post(path: str, body: str, answer: str | None) -> Request:
    return Request(f"POST {path} HTTP/1.0\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode(), answer)


HTTP_GOOD = [post("/hello", "", "Hello, World!"), post("/echo", "x" * 50_000 + "end", "xend")]
HTTP_BAD = [
    post("/spin", "", "out of time"),
    post("/sleep", "", "out of time"),
    post("/spin", "", None),
    post("/echo", "x" * 1_000_000, None),
    Request(b"POST /echo HTTP/1.1\r\nContent-Length: 100\r\n\r\nhalf", "out of time"),
    Request(b"nonsense\r\n", "bad request"),
]
SCRIPT_GOOD = [post("/", script.source, script.answer) for script in GOOD.values()]
SCRIPT_BAD = [
    *(post("/", script.source, script.answer) for script in BAD.values()),
    post("/", "require('neap.task').sleep(math.huge)", "timeout"),
    post("/", "require('neap.task').sleep(math.huge)", None),
    post("/", "local task = require 'neap.task' while true do task.spawn(task.sleep, 9) end", " 422 "),
    post("/", "setmetatable({}, { __gc = function() while true do end end }) return 'left'", "left"),
    post("/", "for i = 1, math.huge do load('for j = 1, 1e4 do x = j + ' .. i .. ' end')() end", "limit on reductions"),
    post("/", "x = 1 " * 40_000 + "while true do end", "limit on reductions"),
]


@dataclass
class Quarter:
    latencies: list[float] = field(default_factory=list)
    # Once a second: resident bytes, descriptors and threads.
    samples: list[tuple[int, int, int]] = field(default_factory=list)
    requests: int = 0
    processor_seconds: float = 0

    def figures(self) -> dict[str, float]:
        resident, descriptors, threads = map(statistics.median, zip(*self.samples, strict=True))
        percentiles = statistics.quantiles(self.latencies, n=100)
        in_seconds = [self.processor_seconds / self.requests, percentiles[49], percentiles[98]]
        values = [resident / 2**20, descriptors, threads, *(1000 * seconds for seconds in in_seconds)]
        return dict(zip(ALLOWANCES, values, strict=True))


def ask(port: int, request: Request) -> float:
    """Gives the seconds that it took."""
    start = time.perf_counter()
    with socket.create_connection(("127.0.0.1", port), timeout=PATIENCE_SECONDS) as connection:
        connection.sendall(request.sent)
        if request.answer is not None:
            answer = b"".join(iter(lambda: connection.recv(1 << 16), b"")).decode()
            if request.answer not in answer:
                raise BenchError(f"expected '{request.answer}' for {request.sent[:160]!r}, got {answer[:300]!r}")
    return time.perf_counter() - start


def processor_seconds(process: Path) -> float:
    fields = (process / "stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def sample(process: Path) -> tuple[int, int, int]:
    resident = int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    return resident, len(list((process / "fd").iterdir())), len(list((process / "task").iterdir()))


def load(process: Path, port: int, good: Sequence[Request], bad: Sequence[Request], seconds: int) -> Quarter:
    """Each second has one bad request among the good. None waits for an earlier one."""
    quarter, start, spent = Quarter(), time.monotonic(), processor_seconds(process)
    next_good, next_bad = itertools.cycle(good), itertools.cycle(bad)
    good_answers: list[Future[float]] = []
    bad_answers: list[Future[float]] = []
    with ThreadPoolExecutor(64) as clients:
        for tick in range(seconds * GOOD_PER_SECOND):
            time.sleep(max(0, start + tick / GOOD_PER_SECOND - time.monotonic()))
            if tick % GOOD_PER_SECOND == 0:
                quarter.samples.append(sample(process))
                bad_answers.append(clients.submit(ask, port, next(next_bad)))
            good_answers.append(clients.submit(ask, port, next(next_good)))
    quarter.latencies = [answer.result() for answer in good_answers]
    quarter.requests = len(quarter.latencies) + len([answer.result() for answer in bad_answers])
    quarter.processor_seconds = processor_seconds(process) - spent
    return quarter


def soak(name: str, command: Command, good: Sequence[Request], bad: Sequence[Request], seconds: int) -> list[str]:
    """Gives the figures that have grown."""
    rows = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=ENVIRONMENT) as server:
        try:
            assert server.stdout
            port = server.stdout.readline().strip().rpartition(" ")[2]
            if not port.isdigit():
                raise BenchError(f"{command[0]} did not start a server")
            for number in range(1, QUARTERS + 1):
                quarter = load(Path(f"/proc/{server.pid}"), int(port), good, bad, seconds // QUARTERS)
                rows.append(quarter.figures())
                cells = "".join(f"  {figure} {value:.2f}" for figure, value in rows[-1].items())
                print(f"{name:<16} {number}/{QUARTERS}  requests {quarter.requests:,}{cells}", flush=True)
        finally:
            server.kill()
    grown = (
        figure for figure, (times, plus) in ALLOWANCES.items() if rows[-1][figure] > times * rows[1][figure] + plus
    )
    return [f"{name}: {figure} has grown" for figure in grown]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=20)
    seconds = 60 * max(parser.parse_args().minutes, 1)
    try:
        http_server: Command = [program("neap"), BENCH.parent / "examples/http_server.lua", "0", "0.25"]
        script_server: Command = [example("script_server")]
        soaks: list[Callable[[], list[str]]] = [
            lambda: soak("http_server.lua", http_server, HTTP_GOOD, HTTP_BAD, seconds),
            lambda: soak("script_server", script_server, SCRIPT_GOOD, SCRIPT_BAD, seconds),
        ]
        with ThreadPoolExecutor(len(soaks)) as pool:
            failures = [failure for found in pool.map(lambda run: run(), soaks) for failure in found]
    except (BenchError, OSError) as error:
        failures = [str(error)]
    print("\n".join(failures) or "flat", file=sys.stderr)
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
