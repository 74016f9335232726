"""Tells whether a firmware can run on fibers, and gives the library or the patched copy that does it."""

from __future__ import annotations

import os
import platform
import re
from collections.abc import Mapping
from pathlib import Path

from flightdeck.engine import __version__
from flightdeck.engine.firmware.discovery import Firmware
from flightdeck.engine.folders import cache_dir
from flightdeck.engine.formatting import some
from flightdeck.engine.messages import msg
from flightdeck.engine.simulators.compiler import build_name, kept, run_compiler
from flightdeck.engine.simulators.fibers import SOURCES
from flightdeck.engine.simulators.transport import UnsuitableError

FLAGS = ("-shared", "-fPIC", "-pthread")
_BLOCKING = {"NET_ENABLE": "networking", r"CAN_P\d_DRIVER": "CAN", "DDS_ENABLE": "DDS"}
"""What waits in system calls on a thread, by the parameter that switches it on."""
_PROGRAM_HEADERS = 4096
"""Bytes, within which a dynamically linked program names its loader."""


def compiled(folder: Path | None = None, autopilot: str = "ardupilot") -> Path:
    """The library to preload. It is built at its first use, into the cache unless a folder is given."""
    name = build_name(SOURCES, autopilot, FLAGS)
    if autopilot == "px4" and platform.machine() != "x86_64":
        raise UnsuitableError(
            msg("PX4's fibers need x86-64, and this is {machine}", machine=platform.machine())
        )

    def build(draft: Path) -> None:
        run_compiler([*FLAGS, "-o", draft, SOURCES / f"{autopilot}.c", "-ldl"])

    return kept((folder or cache_dir()) / f"{name}.so", build)


def preloading(library: Path, folder: Path) -> str:
    """The variable that preloads it in this folder. It cannot hold a path with a space, so it gets a link."""
    if not (plain := folder / "fibers.so").is_symlink():
        plain.symlink_to(library)
    return "LD_PRELOAD=./fibers.so"


def patched_copy(firmware: Firmware) -> Path:
    """A copy of a static ArduPilot binary with the fibers inside. It is made at its first use."""
    binary = firmware.binary
    assert binary

    def build(draft: Path) -> None:
        from flightdeck.engine.simulators.fibers.patching import patch

        patch(binary, draft)

    return kept(cache_dir() / build_name(SOURCES, firmware.hash) / binary.name, build)


def check_firmware(firmware: Firmware, params: Mapping[str, float]) -> None:
    """Raises UnsuitableError unless this firmware, with these parameters, can run on fibers."""
    assert firmware.binary
    if not os.access(firmware.binary, os.R_OK):
        raise UnsuitableError(msg("the firmware cannot be read"))
    marks = marks_of(firmware.binary)
    if "elf" not in marks:
        raise UnsuitableError(msg("the firmware is a script, or no Linux program"))
    if "sanitizer" in marks:
        raise UnsuitableError(
            msg("the firmware is built with a sanitizer, which needs real threads")
        )
    for name, value in {"DDS_ENABLE": "dds" in marks, **params}.items():
        for pattern, what in _BLOCKING.items():
            if value > 0 and re.fullmatch(pattern, name) and (what != "DDS" or "dds" in marks):
                raise UnsuitableError(
                    msg("{what} needs real threads, and {name} is on", what=what, name=name)
                )
    if calls := _unreplaced_calls(firmware):
        raise UnsuitableError(
            msg(
                "the firmware calls {calls}, which the fibers library does not replace",
                calls=some(calls, 3),
            )
        )


def _unreplaced_calls(firmware: Firmware) -> list[str]:
    """The calls for threads and waits that it makes, and that would stop all fibers or escape them."""
    binary, library = firmware.binary, compiled(autopilot=firmware.autopilot.name)
    assert binary

    def build(draft: Path) -> None:
        from flightdeck.engine.simulators.fibers.symbols import exports_of, waiting_calls_of

        draft.write_text(" ".join(sorted(waiting_calls_of(binary) - exports_of(library))))

    return kept(library.with_suffix(".calls") / f"{firmware.hash}", build).read_text().split()


def marks_of(binary: Path) -> frozenset[str]:
    """How it was built: as `elf`, with a `loader`, a `sanitizer`, `gcov`, `dds` or `xrce`, or by `go`."""
    status = binary.stat()
    name = f"{status.st_dev}-{status.st_ino}-{status.st_ctime_ns}-{status.st_size}"
    try:
        path = kept(
            cache_dir() / f"marks-{__version__}" / name,
            lambda draft: draft.write_text(" ".join(_read_marks(binary))),
        )
    except UnsuitableError:  # the cache cannot be written
        return _read_marks(binary)
    return frozenset(path.read_text().split())


def _read_marks(binary: Path) -> frozenset[str]:
    data = binary.read_bytes()
    found = {
        "elf": data.startswith(b"\x7fELF"),
        "loader": b"/ld-" in data[:_PROGRAM_HEADERS],
        "sanitizer": b"__asan_init" in data or b"__tsan_init" in data,
        "go": b"\xff Go buildinf:" in data,
        "gcov": b"GCOV_PREFIX" in data,
        "xrce": b"UxrceddsClient" in data,
        "dds": b"AP_DDS_Client" in data,
    }
    return frozenset(name for name, present in found.items() if present)
