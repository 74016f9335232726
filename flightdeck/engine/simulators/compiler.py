"""Runs the machine's C compiler on flightdeck's own sources, and keeps what it has built."""

from __future__ import annotations

import hashlib
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from flightdeck.engine.messages import msg
from flightdeck.engine.simulators.transport import UnsuitableError

WARNINGS = ("-Wall", "-Wextra")
COMPILE_SECONDS = 120


def find_compiler() -> str:
    if sys.platform != "linux":
        raise UnsuitableError(msg("this is {platform}, and not Linux", platform=sys.platform))
    if not (compiler := next(filter(None, map(shutil.which, ("cc", "gcc", "clang"))), None)):
        raise UnsuitableError(msg("there is no C compiler on PATH"))
    return compiler


def build_name(sources: Path, *ingredients: object) -> str:
    """Names what is built from a folder of sources on this machine. Any change gives another name."""
    texts = [path.read_text() for path in sorted(sources.glob("*.[ch]"))]
    made_of = [texts, find_compiler(), platform.machine(), platform.libc_ver(), ingredients]
    return f"{sources.name}-{hashlib.sha256(repr(made_of).encode()).hexdigest()[:16]}"


def run_compiler(words: Sequence[str | Path]) -> None:
    compiler = find_compiler()
    try:
        done = subprocess.run(
            [compiler, "-O2", *WARNINGS, *words],
            capture_output=True,
            errors="replace",
            timeout=COMPILE_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _cannot_build(error) from None
    if done.returncode:
        lines = done.stderr.splitlines()
        problem = next((line for line in lines if "error" in line or "undefined" in line), "")
        raise _cannot_build(f"{compiler}: {problem[-200:]}")


def kept(path: Path, build: Callable[[Path], object]) -> Path:
    """Has `build` write the file unless it exists. Another process sees it whole or not at all."""
    if not path.exists():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=path.parent) as folder:
                build(draft := Path(folder, path.name))
                draft.replace(path)
        except OSError as error:
            raise _cannot_build(error) from None
    return path


def _cannot_build(error: object) -> UnsuitableError:
    return UnsuitableError(msg("flightdeck's C library cannot be built: {error}", error=error))
