"""The folder of runs: making a run's directory, and finding one again."""

from __future__ import annotations

import fcntl
import glob
import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import FlightdeckError, InputError
from flightdeck.engine.evidence.naming import name_of
from flightdeck.engine.messages import msg

RUN_NAME = re.compile(r"\d{8}T\d{6}Z_.+_[0-9a-f]{6}")


def plain_name(text: str) -> str:
    """Fit to be part of a file's name."""
    return re.sub(r"[^\w.-]", "-", text, flags=re.ASCII)[:80] or "scenario"


def new_run_dir(runs_dir: Path, scenario: str) -> Path:
    """The suffix is the fraction of the second, so that names sort by time."""
    name = plain_name(scenario)
    try:
        runs_dir.mkdir(parents=True, exist_ok=True)
        while True:
            now = time.time()
            stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(now))
            folder = runs_dir.absolute() / f"{stamp}_{name}_{int(now % 1 * 0xFFFFFF):06x}"
            try:
                folder.mkdir()
            except FileExistsError:
                continue
            return folder
    except OSError as error:
        remedy = msg("Free some space, or choose another folder with --runs-dir.")
        raise FlightdeckError(
            msg("cannot hold a run: {strerror}", strerror=error.strerror), remedy, runs_dir
        ) from None


@contextmanager
def flying(folder: Path) -> Iterator[None]:
    """Marks a run with a lock, which the system takes away if we are killed."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with passing_over(OSError):  # not every file system has locks
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def is_flying(folder: Path | str) -> bool:
    with passing_over(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        finally:
            os.close(descriptor)
    return False


def delete_run(folder: Path) -> None:
    if is_flying(folder):
        raise InputError(msg("is still flying"), msg("Stop it first."), folder.name)
    if folder.is_symlink():
        folder.unlink()
    else:
        shutil.rmtree(folder)


def scenario_in(run_id: str) -> str:
    return run_id[17:-7]


def run_names(runs_dir: Path) -> list[str]:
    """Newest first, interrupted runs included."""
    try:
        names = [
            entry.name
            for entry in os.scandir(runs_dir)
            if RUN_NAME.fullmatch(entry.name) and entry.is_dir()
        ]
    except (FileNotFoundError, NotADirectoryError):
        return []
    return sorted(names, key=lambda name: name[:16] + name[-6:], reverse=True)


def run_dirs(runs_dir: Path) -> list[Path]:
    return [runs_dir / name for name in run_names(runs_dir)]


def is_run(path: Path) -> bool:
    return any(
        (path / name).is_file() for name in ("result.json", "inputs/launch.json", "events.jsonl")
    )


def find_run(wanted: str | Path, runs_dir: Path) -> Path:
    """A run's folder, its id or a unique part of that, its name, a scenario's name, or `latest`."""
    path, word = Path(wanted), str(wanted)
    for folder in (path, path.parent if path.name == "result.json" else runs_dir / path):
        if is_run(folder):
            return folder
    runs = run_dirs(runs_dir)
    newest = [run for run in runs if word in ("latest", "last", scenario_in(run.name))]
    named = (run for run in runs if word and word == name_of(run))
    matching = newest[:1] or list(named)[:1] or [run for run in runs if word and word in run.name]
    if len(matching) > 1:
        raise InputError(
            msg("'{word}' matches {count} runs", word=word, count=len(matching)),
            msg("Give more of the id; `flightdeck runs` lists them."),
        )
    if not matching:
        name = glob.escape(plain_name(word))
        for page in (*runs_dir.glob(f"*/{name}.html"), *runs_dir.glob(f"*/{name}/report.html")):
            raise InputError(
                msg("'{word}' is a study of many flights, and not one run", word=word),
                msg("Its report is {page}.", page=page),
            )
        remedy = (
            msg("`flightdeck runs` lists them.") if runs else msg("Check --runs-dir, or fly one.")
        )
        raise InputError(
            msg("there is no run '{word}' in {runs_dir}", word=word, runs_dir=runs_dir), remedy
        )
    return matching[0]
