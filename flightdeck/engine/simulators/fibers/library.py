"""Compiles the preloaded libraries, and tells whether a firmware can run on one."""

from __future__ import annotations

import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from flightdeck.engine.folders import cache_dir

SOURCES = Path(__file__).parent
FLAGS = ("-O2", "-Wall", "-Wextra", "-shared", "-fPIC", "-pthread")
COMPILE_SECONDS = 120
_BLOCKING = {"NET_ENABLE": "networking", r"CAN_P\d_DRIVER": "CAN", "DDS_ENABLE": "DDS"}
"""What waits in system calls on a thread, by the parameter that switches it on."""
_PROGRAM_HEADERS = 4096
"""Bytes, within which a dynamically linked program names its loader."""


class NoFibersError(Exception):
    """Its text says why a flight cannot use fibers."""


def compiled(folder: Path | None = None, autopilot: str = "ardupilot") -> Path:
    """The library, which is built at its first use, into the cache unless a folder is given."""
    if sys.platform != "linux":
        raise NoFibersError(f"fibers need Linux, and this is {sys.platform}")
    if autopilot == "px4" and platform.machine() != "x86_64":
        raise NoFibersError(f"PX4's fibers need x86-64, and this is {platform.machine()}")
    if not (compiler := next(filter(None, map(shutil.which, ("cc", "gcc", "clang"))), None)):
        raise NoFibersError("there is no C compiler on PATH")
    source = SOURCES / f"{autopilot}.c"
    texts = [each.read_text() for each in (source, SOURCES / "common.h")]
    made_of = [texts, compiler, FLAGS, platform.machine(), platform.libc_ver()]
    digest = hashlib.sha256(repr(made_of).encode()).hexdigest()
    library = (folder or cache_dir()) / f"fibers-{digest[:16]}.so"
    if not library.exists():
        try:
            _compile(compiler, source, library)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise NoFibersError(f"the fibers library cannot be built: {error}") from None
    return library


def _compile(compiler: str, source: Path, library: Path) -> None:
    library.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=library.parent) as folder:
        draft = Path(folder, library.name)
        command = [compiler, *FLAGS, "-o", str(draft), str(source), "-ldl"]
        done = subprocess.run(
            command, capture_output=True, errors="replace", timeout=COMPILE_SECONDS, check=False
        )
        if done.returncode:
            error = next((e for e in done.stderr.splitlines() if "error" in e), done.stderr.strip())
            raise NoFibersError(f"{compiler} cannot build the fibers library: {error[:200]}")
        draft.replace(library)


def check_firmware(binary: Path, params: Mapping[str, float]) -> None:
    """Raises NoFibersError unless this binary, with these parameters, can run on fibers."""
    if not os.access(binary, os.R_OK):
        raise NoFibersError("the firmware cannot be read")
    marks = marks_of(binary)
    if "loader" not in marks:
        raise NoFibersError("the firmware is not a dynamically linked program")
    if "sanitizer" in marks:
        raise NoFibersError("the firmware is built with a sanitizer, which needs real threads")
    for name, value in {"DDS_ENABLE": "dds" in marks, **params}.items():
        for pattern, what in _BLOCKING.items():
            if value > 0 and re.fullmatch(pattern, name) and (what != "DDS" or "dds" in marks):
                raise NoFibersError(f"{what} needs real threads, and {name} is on")


def marks_of(binary: Path) -> frozenset[str]:
    """How it was built: with a `loader`, a `sanitizer`, `gcov` or `dds`."""
    return _marks(binary, binary.stat().st_ctime_ns)


@lru_cache(maxsize=16)
def _marks(binary: Path, changed: int) -> frozenset[str]:
    data = binary.read_bytes()
    found = {
        "loader": data.startswith(b"\x7fELF") and b"/ld-" in data[:_PROGRAM_HEADERS],
        "sanitizer": b"__asan_init" in data or b"__tsan_init" in data,
        "gcov": b"GCOV_PREFIX" in data,
        "dds": b"AP_DDS_Client" in data,
    }
    return frozenset(name for name, present in found.items() if present)
