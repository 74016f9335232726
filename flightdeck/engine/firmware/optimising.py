"""Builds ArduPilot twice: to count where a flight spends its time, and then to be quick there."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from flightdeck.engine.firmware.discovery import COUNTS
from flightdeck.engine.messages import msg

# ArduPilot reads a Vector3 as a Vector2, and counts on `new` to zero an object. A compiler that sees
# the whole program would otherwise drop such stores, and FOLLOW would not follow.
_ALWAYS = "-fno-strict-aliasing -fno-lifetime-dse -fno-math-errno -w"
PROFILING = f"-fprofile-generate {_ALWAYS}"
# What the one flight did not reach is optimised as usual, not for its size.
GUIDED = f"-flto=auto -fprofile-use -fprofile-correction -fprofile-partial-training {_ALWAYS}"

Rehearsal = Callable[[Path, Path], Path]
"""Flies a binary once, with its run in the given folder. Returns the run's own folder."""


def take_profile(tree: Path, binary: Path, rehearse: Rehearsal) -> str:
    """Leaves the counts of a flight beside the object files. Returns what went wrong, if anything."""
    with TemporaryDirectory(prefix="flightdeck-") as runs:
        counts = rehearse(binary, Path(runs)) / COUNTS / tree.resolve().relative_to("/")
        if not counts.is_dir():
            return msg("its trial flight left no profile. Build it without --optimise")
        shutil.copytree(counts, tree, dirs_exist_ok=True)
    return ""
