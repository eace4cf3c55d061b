"""The Debian packages that some parts time."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from .engines import BenchError

# Debian files its pure Lua modules under every version that it has tried them with, and always under this one.
MODULES = Path("/usr/share/lua/5.1")
LIBRARIES = ["basexx", "check", "dkjson", "inspect", "markdown", "messagepack", "penlight"]
PACKAGES = {"published": [f"lua-{name}" for name in LIBRARIES], "c-modules": ["lua5.4", "lua-cjson", "lua-lpeg"]}


def require_packages(parts: Sequence[str]) -> None:
    """Refuses before anything has been timed."""
    if missing := [package for part in parts for package in PACKAGES.get(part, []) if not _is_installed(package)]:
        raise BenchError(f"some of these parts time Debian's packages: apt-get install {' '.join(missing)}")


def _is_installed(package: str) -> bool:
    command = ["dpkg-query", "--show", "--showformat=${db:Status-Status}", package]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout == "installed"
