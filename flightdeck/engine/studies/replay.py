"""Flies a run's stored inputs again, and compares the two flights."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from attrs import frozen

from flightdeck.engine.evidence import fingerprint
from flightdeck.engine.evidence.manifest import changes
from flightdeck.engine.evidence.result import Result, read_result
from flightdeck.engine.files import read_json
from flightdeck.engine.flight.controls import Controls
from flightdeck.engine.flight.stored import stored_plan
from flightdeck.engine.geo import DEFAULT_HOME
from flightdeck.engine.logs.run import read_telemetry
from flightdeck.engine.settings import Settings
from flightdeck.engine.signals import SIGNALS
from flightdeck.engine.studies.executor import Watcher, fly_all


@frozen
class Replay:
    original: Result
    again: Result
    outcome: str
    """`identical`, `different`, or `incomparable` if either flight cannot repeat."""
    detail: str

    @property
    def identical(self) -> bool:
        return self.outcome == "identical"

    @property
    def exit_code(self) -> int:
        if self.outcome == "incomparable" and self.again.verdict == "error":
            return self.again.exit_code
        return {"identical": 0, "different": 1, "incomparable": 3}[self.outcome]

    def to_dict(self) -> dict[str, Any]:
        return {
            "outcome": self.outcome,
            "identical": self.identical,
            "detail": self.detail,
            "original": self.original.to_dict(),
            "replay": self.again.to_dict(),
        }


def replay(
    folder: Path,
    settings: Settings,
    firmware: str | None = None,
    watcher: Watcher | None = None,
    controls: Controls | None = None,
) -> Replay:
    original = read_result(folder)
    (again,) = fly_all([stored_plan(folder, settings, firmware)], 1, watcher, controls)
    for which, each in (("the run", original), ("the replay", again)):
        if not each.deterministic or each.category == "infrastructure":
            why = each.nondeterministic_reason or each.reason
            return Replay(
                original, again, "incomparable", f"{which} cannot repeat bit for bit: {why}"
            )
    if original.digest == again.digest:
        return Replay(
            original, again, "identical", f"both flights have the digest {original.digest}"
        )
    detail = first_divergence(original, again) or "the digests differ"
    if _binary(folder) != _binary(Path(again.path)):
        detail += "; the firmware's binary is not the one that the run flew"
    for file, how in changes(folder):
        if file.path.startswith("inputs/"):
            detail += f"; the stored {file.path} {how}"
    return Replay(original, again, "different", detail)


def _binary(folder: Path) -> object:
    path = folder / fingerprint.FILE_NAME
    return path.exists() and read_json(path, fingerprint.SCHEMA).get("binary_sha256")


def first_divergence(a: Result, b: Result) -> str | None:
    """The first sample at which two flights differ, in words."""
    first, second = (read_telemetry(Path(each.path), DEFAULT_HOME, each.vehicle) for each in (a, b))
    found = []
    for name in (name for name, signal in SIGNALS.items() if signal.sources):
        one, other = first.series(name), second.series(name)
        size = min(len(one), len(other))
        same = (one.v[:size] == other.v[:size]) | (
            np.isnan(one.v[:size]) & np.isnan(other.v[:size])
        )
        for index in np.flatnonzero(~same | (one.t[:size] != other.t[:size]))[:1]:
            how = (
                f"is {one.v[index]:.9g} against {other.v[index]:.9g}"
                if not same[index]
                else "is sampled at another time"
            )
            found.append((min(one.t[index], other.t[index]), f"{name} {how}"))
    if found:
        return "they first differ at {:.1f} s, where {}".format(*min(found))
    return (
        None
        if a.sim_seconds == b.sim_seconds
        else f"they agree until one ends at {min(a.sim_seconds, b.sim_seconds):.1f} s"
    )
