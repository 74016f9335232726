"""One table of all the logs in a folder, the worst flight first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.runs import is_run
from flightdeck.engine.judge.diagnosis.diagnose import diagnose
from flightdeck.engine.judge.diagnosis.ending import Outcome
from flightdeck.engine.logs.reading import WANTED, read_log
from flightdeck.engine.messages import join, msg, own_word
from flightdeck.engine.process import cores
from flightdeck.engine.reports.document import Document, Table
from flightdeck.engine.reports.parts import seconds

SCHEMA = 1
SUFFIXES = (".bin", ".log", ".ulg", ".tlog")
UNREADABLE = "unreadable"
_ORDER = (
    Outcome.CRASH,
    Outcome.FLYAWAY,
    Outcome.ENDED_IN_AIR,
    UNREADABLE,
    Outcome.NORMAL,
    Outcome.NEVER_FLEW,
)
"""A log that cannot be read may be of any flight, so it comes before the sound ones."""


def logs_in(folder: Path) -> list[Path]:
    """In the folders below it too, as a card has one for each day. A run's own files are no such logs."""
    found = (
        path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES and path.is_file()
    )
    return sorted(
        path for path in found if not (path.name == "console.log" and is_run(path.parent))
    )


class LogFolder:
    """The diagnosis of each log, made in `jobs` processes."""

    def __init__(self, folder: Path, logs: Sequence[Path], jobs: int) -> None:
        if not logs:
            raise InputError(msg("is no run, and holds no flight log"), WANTED, folder)
        self.folder = folder
        with ProcessPoolExecutor(min(jobs or cores(), len(logs)), get_context("fork")) as pool:
            found = list(pool.map(_diagnosed, logs))
        self.rows = sorted(found, key=lambda row: (_ORDER.index(row["outcome"]), not row["causes"]))

    @property
    def answer(self) -> str:
        counts = Counter(row["outcome"] for row in self.rows)
        told = (
            msg("{count} {outcome}", count=count, outcome=own_word(name))
            for name, count in counts.items()
        )
        return msg("{count} logs: {outcomes}.", count=len(self.rows), outcomes=join(", ", told))

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "path": str(self.folder),
            "answer": self.answer,
            "format": "folder",
            "logs": self.rows,
        }

    def document(self) -> Document:
        rows = [
            (
                str(Path(row["path"]).relative_to(self.folder)),
                own_word(row["outcome"]),
                ", ".join(cause["code"] for cause in row["causes"]),
                seconds(row["causes"][0]["at"] if row["causes"] else None),
                row["answer"],
            )
            for row in self.rows
        ]
        table = Table(rows, ("Log", msg("Outcome"), msg("Causes"), msg("At"), msg("Finding")))
        return Document(self.folder.resolve().name, "", self.answer, [], [table])


def _diagnosed(path: Path) -> dict[str, Any]:
    try:
        diagnosis = diagnose(read_log(path), is_whole=is_run(path.parent))
    except InputError as error:
        answer = msg(
            "{name} {problem}. {remedy}", name=path.name, problem=error.problem, remedy=error.remedy
        )
        return {"path": str(path), "answer": answer, "outcome": UNREADABLE, "causes": []}
    return {"path": str(path), "answer": diagnosis.summary, **diagnosis.to_dict()}
