"""The memory that `baton.h` describes, and the two libraries that work on it."""

from __future__ import annotations

import ctypes
import platform
import sys
from ctypes import POINTER, c_bool, c_char, c_int32, c_int64, c_uint64, c_void_p
from functools import cache
from pathlib import Path

from flightdeck.engine.folders import cache_dir
from flightdeck.engine.messages import msg
from flightdeck.engine.simulators.compiler import build_name, kept, run_compiler
from flightdeck.engine.simulators.transport import UnsuitableError

SOURCES = Path(__file__).parent
MOST_THREADS, MOST_PROGRAMS = 1024, 256
KEEPER, NOBODY = -1, -2
FREE, RESERVED, READY, WAITING, OUTSIDE = range(5)


class Thread(ctypes.Structure):
    """One thread of a program."""

    _fields_ = (
        *((name, c_int32) for name in ("state", "is_called", "program", "process", "parent", "id")),
        *((name, c_int32) for name in ("is_new", "is_signalled")),
        ("deadline", c_int64),
        *((name, c_void_p) for name in ("awaited", "is_over", "argument")),
        *((name, c_uint64) for name in ("tested_at", "ticket", "handle")),
    )


class PortUse(ctypes.Structure):
    """What a program is about to do with a port. Port 0 is for nothing."""

    _fields_ = tuple((name, c_int32) for name in ("program", "port", "is_tcp", "is_call"))


class World(ctypes.Structure):
    """All the programs of one vehicle."""

    _fields_ = (
        *((name, c_int64) for name in ("now", "until", "next_deadline", "epoch")),
        *((name, c_uint64) for name in ("seed", "changes", "tickets", "turns", "deaths", "births")),
        *((name, c_int32) for name in ("holder", "grip", "keeper_is_called", "count")),
        ("port_use", PortUse),
        ("stray_program", c_int32),
        ("stray", c_char * 124),
        ("outputs", c_uint64 * MOST_PROGRAMS),
        ("threads", Thread * MOST_THREADS),
    )


def compiled(name: str) -> Path:
    """`program` or `keeper`, which is built at its first use. Raises UnsuitableError if it cannot be."""
    if sys.platform != "linux" or platform.libc_ver()[0] != "glibc":
        raise UnsuitableError(msg("the vehicle's clock needs Linux with glibc"))

    def build(draft: Path) -> None:
        run_compiler(
            [
                "-shared",
                "-fPIC",
                "-pthread",
                "-Wl,-z,now",
                "-o",
                draft,
                SOURCES / f"{name}.c",
                "-ldl",
            ]
        )

    return kept(cache_dir() / f"{build_name(SOURCES, name)}.so", build)


@cache
def keeper() -> ctypes.CDLL:
    """The functions of `keeper.c`."""
    library, world = ctypes.CDLL(str(compiled("keeper"))), POINTER(World)
    signatures = {
        "take_turns": (c_bool, world, c_int64),
        "expect_process": (c_int32, world, c_int32),
        "put_outside": (c_bool, world, c_int32),
        "forget_process": (None, world, c_int32),
        "note_signals": (None, world),
    }
    for name, (result, *arguments) in signatures.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library
