"""A line about each stored run, for lists. A damaged run is listed as such."""

from __future__ import annotations

from pathlib import Path

from attrs import frozen

from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.pruning import is_baseline
from flightdeck.engine.evidence.result import FILE_NAME, SCHEMA
from flightdeck.engine.evidence.runs import run_dirs
from flightdeck.engine.files import read_json


@frozen
class Entry:
    run_id: str
    verdict: str
    reason: str
    scenario: str
    firmware: str = ""
    model: str = ""
    digest: str = ""
    code: str = ""
    note: str = ""
    seed: int = 0
    seconds: float = 0.0
    baseline: bool = False

    @property
    def started(self) -> str:
        day, time = self.run_id[:8], self.run_id[9:15]
        return f"{day[4:6]}-{day[6:]} {time[:2]}:{time[2:4]}:{time[4:]}"

    @property
    def words(self) -> str:
        parts = (
            self.verdict,
            self.run_id,
            self.scenario,
            self.firmware,
            self.model,
            self.code,
            "baseline" * self.baseline,
        )
        return " ".join(parts).lower()


def read_index(runs_dir: Path) -> list[Entry]:
    return [_entry(folder) for folder in run_dirs(runs_dir)]


def _entry(folder: Path) -> Entry:
    try:
        found = read_json(folder / FILE_NAME, SCHEMA)
        texts = (
            str(found.get(key) or "")
            for key in ("reason", "scenario", "firmware", "model", "digest", "code", "note")
        )
        reason, scenario, firmware, model, digest, code, note = texts
        return Entry(
            folder.name, str(found["verdict"]), reason, scenario, firmware, model, digest, code, note,
            int(found["seed"]), float(found["sim_seconds"]), is_baseline(folder),
        )  # fmt: skip
    except (InputError, KeyError, TypeError, ValueError, OverflowError):
        if (folder / FILE_NAME).exists():
            return Entry(
                folder.name, "damaged", "Its result.json cannot be read.", folder.name[17:-7]
            )
        return Entry(
            folder.name,
            "interrupted",
            "It has no result: it is still flying, or was killed.",
            folder.name[17:-7],
        )
