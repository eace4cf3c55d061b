"""Installs and builds each engine on first use, and knows the command that starts it."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

BENCH = Path(__file__).resolve().parent.parent
PEERS = BENCH / "peers"
PREFIX = Path(os.environ.get("PEERS_PREFIX", Path(tempfile.gettempdir()) / "peers")).resolve()
BUILDS = PREFIX.with_name(f"{PREFIX.name}-cache")

Command = Sequence[str | Path]

# Program: its folder under PREFIX, its conda-forge package, and its usual name on PATH.
TOOLS = {
    "go": ("go", "go-nocgo", "go"),
    "erl": ("erl", "erlang", "erl"),
    "erlc": ("erl", "erlang", "erlc"),
    "luajit": ("luajit", "luajit", "luajit"),
    "lua": ("lua54", "lua=5.4", "lua5.4"),
}

# Binary: the crate under peers/rust that builds it.
RUST_PEERS = {
    **dict.fromkeys(["tokio", "tokio-mimalloc", "may", "corosensei", "piccolo"], "native"),
    "mlua-lua54": "lua54",
    "mlua-luau": "luau",
    "luau-run": "luau",
}

# Engines that run Lua files: the program, then its flags.
LUA_ENGINES = {
    "neap": ["neap"],
    "neap-off": ["neap", "--jit=off"],
    "lua54": ["lua"],
    "luajit": ["luajit"],
    "luajit-off": ["luajit", "-joff"],
    "luau": ["luau-run"],
    "luau-native": ["luau-run", "--native"],
    "luau-interrupt": ["luau-run", "--native", "--interrupt"],
}


class BenchError(Exception):
    """A reason why no figure can be given, worded for whoever ran the command."""


def lua_engine(name: str) -> Command:
    if name not in LUA_ENGINES:
        raise BenchError(f"unknown peer '{name}'; Lua files run on {', '.join(LUA_ENGINES)}")
    binary, *flags = LUA_ENGINES[name]
    return [program(binary), *flags]


@cache
def program(name: str) -> Path:
    """Returns the path of an up-to-date executable."""
    if name in TOOLS:
        return _installed(name)
    if name in RUST_PEERS:
        return _cargo_build(PEERS / "rust" / RUST_PEERS[name], "--bin", name, BUILDS / "target") / name
    return _own_build("--bin", name) / name


@cache
def example(name: str) -> Path:
    return _own_build("--example", name) / "examples" / name


@cache
def go_peer() -> Path:
    binary = BUILDS / "go"
    _prepare(
        [program("go"), "build", "-o", binary, PEERS / "go/main.go"], GOCACHE=str(BUILDS / "go-cache"), CGO_ENABLED="0"
    )
    return binary


@cache
def empty_c_module() -> Path:
    BUILDS.mkdir(parents=True, exist_ok=True)
    _prepare(["cc", "-O2", "-shared", "-fPIC", "-o", BUILDS / "empty.so", BENCH / "c-modules/empty.c"])
    return BUILDS / "empty.so"


@cache
def erlang_modules() -> Path:
    BUILDS.mkdir(parents=True, exist_ok=True)
    _prepare([program("erlc"), "-o", BUILDS, PEERS / "erlang/peers.erl"])
    return BUILDS


def _installed(name: str) -> Path:
    folder, package, usual_name = TOOLS[name]
    path = PREFIX / folder / "bin" / name
    if path.exists():
        return path
    if shutil.which("micromamba"):
        _prepare(["micromamba", "create", "--yes", "--prefix", PREFIX / folder, "--channel", "conda-forge", package])
        return path
    if found := shutil.which(usual_name):
        return Path(found)
    raise BenchError(f"{usual_name} is not on PATH, and neither is micromamba, which would install it")


def _own_build(kind: str, name: str) -> Path:
    if built := os.environ.get("NEAP_DIR"):
        return Path(built)
    return _cargo_build(BENCH.parent, kind, name, Path(os.environ.get("CARGO_TARGET_DIR", BENCH.parent / "target")))


def _cargo_build(root: Path, kind: str, binary: str, target: Path) -> Path:
    """Returns the folder of the results."""
    print(f"building {binary}", file=sys.stderr)
    place: Command = ["--manifest-path", root / "Cargo.toml", "--target-dir", target]
    _prepare(["cargo", "build", "--quiet", "--release", *place, kind, binary])
    return target / "release"


def _prepare(command: Command, **environment: str) -> None:
    """Runs an install or build step, keeping standard output free for the report."""
    if subprocess.run(command, stdout=sys.stderr, env=os.environ | environment, check=False).returncode:
        raise BenchError(f"this step failed: {' '.join(map(str, command))}")
