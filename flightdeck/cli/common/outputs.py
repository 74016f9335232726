"""Files that a command is told to write. Each replaces only an earlier file of its own kind."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.runs import is_run
from flightdeck.engine.files import writing
from flightdeck.engine.messages import msg

LOOKED_AT = 1 << 16
"""Bytes from a file's start, which tell its kind."""


class OutputKind(NamedTuple):
    """What such a file is called, and how one that flightdeck wrote begins."""

    name: str
    beginning: bytes


JUNIT = OutputKind(
    msg("a JUnit file of flightdeck's"), rb"<\?xml[^>]*>\s*<testsuites name=.flightdeck"
)
MARKDOWN = OutputKind(
    msg("a report of flightdeck's"), rb"# [^\n]+\n\n\*\*[^\n]+\*\*\n(?s:.*)\n## 1\. "
)
HTML = OutputKind(
    msg("a report of flightdeck's"),
    rb"<!doctype html>(?s:.*):root { color-scheme: light dark; --page",
)
REQUIREMENTS = OutputKind(msg("a table of requirements"), rb"Requirement,Verdict,")
FLOORS = OutputKind(msg("a file of noise floors"), rb'{\s*"schema": \d+,(?s:.*)"floors"')


def prepare_output(path: Path | None, kind: OutputKind) -> None:
    """A file that cannot be written is found out before the flights, and a stale one does not stay."""
    if path:
        require_replaceable(path, kind)
        with writing(path):
            path.write_bytes(b"")
            path.unlink()


def require_replaceable(path: Path, kind: OutputKind) -> None:
    if not path.exists():
        return
    if any(map(is_run, path.absolute().parents)):
        raise InputError(
            msg("belongs to a run, which is never changed"), msg("Name another place."), path
        )
    if path.is_file():
        with writing(path), path.open("rb") as file:
            start = file.read(LOOKED_AT)
        if not start.strip() or re.match(kind.beginning, start):
            return
    raise InputError(
        msg("would be replaced, and is not {name}", name=kind.name), msg("Name another file."), path
    )
