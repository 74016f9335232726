"""`fingerprint.json`: what exactly flew. What cannot be identified is unknown, with a reason."""

from __future__ import annotations

import platform
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from flightdeck.engine import __version__
from flightdeck.engine.files import read_json
from flightdeck.engine.firmware.discovery import Firmware
from flightdeck.engine.judge.advisories import Advisory
from flightdeck.engine.messages import msg
from flightdeck.engine.serialization import with_phrases

SCHEMA = 1
FILE_NAME = "fingerprint.json"

Fact = dict[str, Any]


def fact(value: object, otherwise: str) -> Fact:
    return {"value": value} if value not in (None, "") else {"value": None, "reason": otherwise}


def identify(firmware: Firmware) -> dict[str, Fact]:
    """The binary and its checkout. This is the slow part, so it runs beside the flight."""
    if firmware.checkout:
        why = msg("git cannot read the checkout")
    elif firmware.binary:
        why = msg("the binary has no checkout")
    else:
        why = msg("the trainer is part of flightdeck")
    commit, dirty = firmware.origin()
    return {
        "binary_sha256": fact(
            firmware.hash, msg("the binary cannot be read") if firmware.binary else why
        ),
        "checkout_commit": fact(commit, why),
        "checkout_dirty": fact(dirty, why),
    }


def fingerprint(
    firmware: Firmware,
    firmware_facts: Mapping[str, Fact],
    version: str,
    physics: str,
    inputs: Mapping[str, str | None],
    gazebo_version: str | None = None,
) -> dict[str, Any]:
    commit = re.search(r"\(([0-9a-f]{7,40})\)", version)
    engine = firmware.family.simulator
    why_unknown = msg("the simulator is part of the firmware, which did not report a version")
    simulator = fact(version, why_unknown)
    if gazebo_version is not None:
        engine, simulator = "Gazebo", fact(gazebo_version, msg("Gazebo did not report its version"))
    return {
        "schema": SCHEMA,
        "flightdeck": fact(__version__, ""),
        "python": fact(f"{platform.python_implementation()} {platform.python_version()}", ""),
        "host": fact(f"{platform.system()} {platform.release()} {platform.machine()}", ""),
        "firmware": fact(version, msg("the firmware did not report its version")),
        "firmware_commit": fact(
            commit and commit[1], msg("the firmware did not report its commit")
        ),
        **firmware_facts,
        "simulator": fact(f"{engine}, model {physics}", ""),
        "simulator_version": simulator,
        "inputs": dict(inputs),
    }


def read_fingerprint(folder: Path) -> dict[str, Any]:
    """Empty if the run has none."""
    path = folder / FILE_NAME
    return with_phrases(read_json(path, SCHEMA)) if path.exists() else {}


def mismatches(prints: Mapping[str, Any]) -> Iterator[Advisory]:
    built, checked_out = (
        prints.get(key, {}).get("value") for key in ("firmware_commit", "checkout_commit")
    )
    if built and checked_out and not checked_out.startswith(built):
        text = msg(
            "The firmware was built from {built}, but its checkout is at {checked_out}.",
            built=built,
            checked_out=checked_out[:10],
        )
        yield Advisory(
            "firmware_mismatch",
            text,
            msg("any difference"),
            msg("the commit that the firmware reports"),
        )
