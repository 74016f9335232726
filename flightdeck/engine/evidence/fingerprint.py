"""`fingerprint.json`: what exactly flew. What cannot be identified is unknown, with a reason."""

from __future__ import annotations

import os
import platform
import re
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from flightdeck.engine import __version__
from flightdeck.engine.files import sha256_of
from flightdeck.engine.firmware.builds import Firmware
from flightdeck.engine.judge.advisories import Advisory

SCHEMA = 1
FILE_NAME = "fingerprint.json"
GIT_SECONDS = 20

Fact = dict[str, Any]


def fact(value: object, otherwise: str) -> Fact:
    return {"value": value} if value not in (None, "") else {"value": None, "reason": otherwise}


def identify(firmware: Firmware) -> dict[str, Fact]:
    """The binary and its checkout. This is the slow part, so it runs beside the flight."""
    why = (
        "the trainer is part of flightdeck" if not firmware.binary else "the binary has no checkout"
    )
    commit = changes = None
    if firmware.checkout:
        why = "git cannot read the checkout"
        commit = _git(firmware.checkout, "rev-parse", "HEAD")
        changes = _git(
            firmware.checkout, "status", "--porcelain", "-uno", "--ignore-submodules=dirty"
        )
    try:
        binary = fact(firmware.binary and sha256_of(firmware.binary), why)
    except OSError as error:
        binary = fact(None, f"the binary cannot be read: {error.strerror}")
    return {
        "binary_sha256": binary,
        "checkout_commit": fact(commit, why),
        "checkout_dirty": fact(None if changes is None else bool(changes), why),
    }


def _git(checkout: Path, *words: str) -> str | None:
    if not (checkout / ".git").exists():
        return None
    environment = {
        **os.environ,
        "GIT_OPTIONAL_LOCKS": "0",
    }  # or `status` would write to their index
    try:
        done = subprocess.run(
            ["git", "-C", str(checkout), *words],
            capture_output=True, check=True, timeout=GIT_SECONDS, env=environment,
        )  # fmt: skip
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace").strip()


def fingerprint(
    firmware: Firmware,
    identified: Mapping[str, Fact],
    version: str,
    physics: str,
    inputs: Mapping[str, str | None],
) -> dict[str, Any]:
    commit = re.search(r"\(([0-9a-f]{7,40})\)", version)
    engine = {"trainer": f"flightdeck trainer {__version__}", "px4": "PX4 SIH"}.get(
        firmware.family, "ArduPilot SITL"
    )
    return {
        "schema": SCHEMA,
        "flightdeck": fact(__version__, ""),
        "python": fact(f"{platform.python_implementation()} {platform.python_version()}", ""),
        "host": fact(f"{platform.system()} {platform.release()} {platform.machine()}", ""),
        "firmware": fact(version, "the firmware did not report its version"),
        "firmware_commit": fact(commit and commit[1], "the firmware did not report its commit"),
        **identified,
        "simulator": fact(f"{engine}, model {physics}", ""),
        "simulator_version": fact(
            version, "the simulator is part of the firmware, which did not report a version"
        ),
        "inputs": dict(inputs),
    }


def mismatches(prints: Mapping[str, Any]) -> Iterator[Advisory]:
    built, checked_out = (
        prints.get(key, {}).get("value") for key in ("firmware_commit", "checkout_commit")
    )
    if built and checked_out and not checked_out.startswith(built):
        text = f"The firmware was built from {built}, but its checkout is at {checked_out[:10]}."
        yield Advisory(
            "firmware_mismatch", text, "any difference", "the commit that the firmware reports"
        )
