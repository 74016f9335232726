"""Frees disk by removing old runs. Runs that are marked as baselines are spared."""

from __future__ import annotations

import calendar
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.runs import run_dirs
from flightdeck.engine.files import read_json, write_json

SCHEMA = 1
MARK = "baseline.json"
"""In a run's folder, so that the mark moves with the run. It is no part of the evidence."""
QUIET_SECONDS = 3600
"""A run with no result whose files changed more recently than this may still be flying."""
AGES = {"s": 1, "min": 60, "m": 60, "h": 3600, "d": 86400, "": 86400, "w": 7 * 86400}
SIZES = {
    "": 1,
    "b": 1,
    "k": 1e3,
    "kb": 1e3,
    "m": 1e6,
    "mb": 1e6,
    "g": 1e9,
    "gb": 1e9,
    "t": 1e12,
    "tb": 1e12,
}


def quantity(text: str, units: dict[str, float] | dict[str, int], example: str) -> float:
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([a-z]*)", text.strip().lower())
    if not found or found[2] not in units:
        raise InputError(f"cannot read '{text}'", f"Write it like {example}.")
    return float(found[1]) * units[found[2]]


def is_baseline(folder: Path) -> bool:
    return (folder / MARK).exists()


def mark_baseline(folder: Path, marked: bool = True) -> None:
    if not marked:
        (folder / MARK).unlink(missing_ok=True)
    elif not (is_baseline(folder) and read_json(folder / MARK, SCHEMA)):
        write_json(
            folder / MARK,
            {"schema": SCHEMA, "marked": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())},
        )
    with suppress(OSError):
        os.utime(folder / "result.json")  # so that the index reads the run again


def prunable(
    runs_dir: Path, max_age: float | None, max_size: float | None
) -> Iterator[tuple[Path, int]]:
    """Oldest first: each run that is too old, or that must go for the rest to fit, and its size."""
    now = time.time()
    files = {
        run: [each.lstat() for each in run.rglob("*") if not each.is_dir()]
        for run in run_dirs(runs_dir)
        if not run.is_symlink()
    }
    total = sum(each.st_size for listed in files.values() for each in listed)
    for run, listed in reversed(files.items()):
        age = now - calendar.timegm(time.strptime(run.name[:16], "%Y%m%dT%H%M%SZ"))
        flying = not (run / "result.json").exists() and any(
            now - each.st_mtime < QUIET_SECONDS for each in listed
        )
        unwanted = (max_age is not None and age > max_age) or (
            max_size is not None and total > max_size
        )
        if unwanted and not (flying or is_baseline(run)):
            size = sum(each.st_size for each in listed)
            total -= size
            yield run, size
