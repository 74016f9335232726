"""Finds the SITL builds at a path: a binary, or a checkout that has been built."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from attrs import evolve, field, frozen

from flightdeck.engine.autopilots.classes import autopilot_of
from flightdeck.engine.errors import InputError
from flightdeck.engine.files import read_json, sha256_of
from flightdeck.engine.firmware.git import checkout_state

BINARIES = {
    "copter": "build/sitl/bin/arducopter",
    "heli": "build/sitl/bin/arducopter-heli",
    "plane": "build/sitl/bin/arduplane",
    "px4": "build/px4_sitl_default/bin/px4",
    "trainer": "build/trainer.py",
}
BUILD_NOTE, BUILD_SCHEMA = "build.json", 1
"""In a build that flightdeck made: the commit that it was made from."""
COUNTS = "gcov"
"""The folder of a run into which a build with gcov writes."""
BUILD_IT = (
    "Build it first: `./waf configure --board sitl && ./waf copter`, or `make px4_sitl_default`."
)


@frozen
class Firmware:
    """One binary. `family` is a key of BINARIES. The built-in trainer has no binary."""

    name: str
    family: str
    binary: Path | None = None
    checkout: Path | None = None
    pin: str | None = field(default=None, eq=False, repr=False)
    """The hash of the binary that a flight launches, whatever is built there afterwards."""

    def pinned(self) -> Firmware:
        return evolve(self, pin=self.hash_now())

    @property
    def autopilot(self) -> str:
        return autopilot_of(self.family)

    @property
    def tier(self) -> str:
        return "trainer" if self.family == "trainer" else "sitl"

    @property
    def hash(self) -> str | None:
        """Of its binary, if that can be read."""
        return self.pin or self.hash_now()

    def hash_now(self) -> str | None:
        if not self.binary:
            return None
        try:
            status = self.binary.stat()
            return _hash_while_unchanged(
                self.binary, status.st_ino, status.st_ctime_ns, status.st_size
            )
        except OSError:
            return None

    def origin(self) -> tuple[str | None, bool | None]:
        """Its checkout's commit, and whether that has uncommitted changes. None is unknown."""
        if not self.checkout:
            return None, None
        with suppress(InputError, KeyError):
            return read_json(self.checkout / BUILD_NOTE, BUILD_SCHEMA)["commit"], False
        return checkout_state(self.checkout)


@lru_cache(maxsize=16)
def _hash_while_unchanged(binary: Path, *stamp: int) -> str:
    return sha256_of(binary)


TRAINER = Firmware("trainer", "trainer")
Builds = Mapping[str, Firmware]
"""What one name or path offers, by family."""


def builds_at(path: Path, name: str) -> Builds:
    path = path.absolute()
    if path.is_dir():
        found = {family: path / inside for family, inside in BINARIES.items()}
        builds = {f: Firmware(name, f, each, path) for f, each in found.items() if each.is_file()}
        if not builds:
            raise InputError("holds no SITL build", BUILD_IT, path)
        return builds
    if not path.is_file():
        raise InputError("does not exist", "Give a SITL binary or a built checkout.", path)
    family = _family_of(path)
    if not os.access(path, os.X_OK):
        raise InputError("is not executable", f"Run: chmod +x '{path}'", path)
    if family == "px4" and not (path.resolve().parent.parent / "etc/init.d-posix/rcS").is_file():
        raise InputError("has no etc folder beside its bin folder", "Name it in its build.", path)
    roots = path.resolve().parents[3:4]
    checkout = next((root for root in roots if (root / "Tools").is_dir()), None)
    builds = {family: Firmware(name, family, path, checkout)}
    if family == "copter" and (heli := path.with_name(f"{path.name}-heli")).is_file():
        builds["heli"] = Firmware(name, "heli", heli, checkout)
    return builds


def _family_of(path: Path) -> str:
    name = path.name.lower()
    by_name = {"arducopter": "copter", "arduplane": "plane", "px4": "px4"}
    family = next((family for word, family in by_name.items() if name.startswith(word)), None)
    if family is None or path.suffix in (".apj", ".hex", ".px4"):
        try:
            content = path.read_bytes()
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", "Check the path.", path) from None
        by_mark = {b"ArduCopter V": "copter", b"ArduPlane V": "plane", b"pxh> ": "px4"}
        family = next((family for mark, family in by_mark.items() if mark in content), None)
    if family is None:
        remedy = "Give arducopter, arduplane or px4 as built for SITL, or a built checkout."
        raise InputError("is not a SITL build of ArduCopter, ArduPlane or PX4", remedy, path)
    return "heli" if family == "copter" and "heli" in name else family
