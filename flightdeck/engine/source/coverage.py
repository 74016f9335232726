"""Which changed lines a flight ran, by the counts that a build with gcov leaves."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from itertools import groupby
from pathlib import Path
from typing import Any

from attrs import Factory, frozen

from flightdeck.engine.errors import InputError
from flightdeck.engine.files import read_json
from flightdeck.engine.firmware.discovery import BUILD_NOTE, BUILD_SCHEMA
from flightdeck.engine.messages import msg
from flightdeck.engine.source.cpp import definitions
from flightdeck.engine.source.diffs import (
    bare,
    conditional_blocks,
)

AT_ONCE = 40
"""Object files for one call of gcov, whose answer is held in memory."""
Lines = dict[str, set[int]]
Counts = dict[str, dict[int, tuple[int, ...]]]
"""By file and line, of the lines that ran: how often it did, and how often it took each of its branches."""


class LineStatus(StrEnum):
    """What became of a changed line."""

    RUN = "run"
    NOT_RUN = msg("not run")
    NOT_BUILT = msg("not built")


@frozen
class LineRange:
    """Changed lines of one file that share a fate."""

    file: str
    first: int
    last: int
    count: int
    status: LineStatus
    scenarios: list[str] = Factory(list)


@frozen
class LineCoverage:
    """Which of a target's changed lines the suite ran."""

    target: str
    stretches: list[LineRange]
    flown: int
    silent: list[str]
    """Scenarios that left no counts."""


class Gcov:
    """Reads the counts that flights on a coverage build leave."""

    def __init__(self, build: Path, changed: Mapping[str, set[int]]) -> None:
        self.build, self.changed = build, changed
        self.tree = read_json(build / BUILD_NOTE, BUILD_SCHEMA)["tree"]
        if not (notes := sorted(build.rglob("*.gcno"))):
            raise InputError(
                msg("the build left no gcov notes"),
                msg("Have build_command use CXXFLAGS and LDFLAGS."),
            )
        names = re.compile(
            b"|".join(re.escape(os.fsencode(Path(path).name)) for path in changed) or b"$^"
        )
        self.built: Lines = {}
        """Of the changed files, every line that has code."""
        self.objects: dict[Path, set[str]] = {}
        """The files whose changed lines each object holds, by its place in the build."""
        relevant = [note for note in notes if names.search(note.read_bytes())]
        for note, path, counts in self._read(relevant):
            self.built.setdefault(path, set()).update(counts)
            if not changed[path].isdisjoint(counts):
                self.objects.setdefault(note.relative_to(build), set()).add(path)

    def _read(self, notes: Sequence[Path]) -> Iterator[tuple[Path, str, dict[int, list[int]]]]:
        """For each object and each changed file in it, the counts of each line."""
        for report in _reports(notes):
            for file in report["files"]:
                whole = Path(report["current_working_directory"], file["file"])
                if (path := os.path.relpath(whole, self.tree)) in self.changed:
                    counts: dict[int, list[int]] = {}
                    for line in file["lines"]:  # a template's line comes once for each use
                        own = counts.setdefault(line["line_number"], [0])
                        own[0] += line["count"]
                        own += [branch["count"] for branch in line["branches"]]
                    yield Path(report["data_file"]), path, counts

    def take(self, folder: Path, only: Collection[str] | None = None) -> Counts:
        """What one flight ran, at least in these files. Its counts are then removed."""
        inside = folder / Path(self.tree).relative_to("/")
        wanted = (
            key for key, held in self.objects.items() if only is None or held.intersection(only)
        )
        notes = [path for path in sorted(wanted) if (inside / path).with_suffix(".gcda").exists()]
        for note in notes:
            (inside / note).symlink_to(self.build / note)
        ran: Counts = {}
        for _, path, counts in self._read([inside / note for note in notes]):
            ran.setdefault(path, {}).update(
                (line, tuple(own))
                for line, own in counts.items()
                if own[0] and line in self.changed[path]
            )
        shutil.rmtree(folder, ignore_errors=True)
        return ran


def _reports(notes: Sequence[Path]) -> Iterator[Any]:
    for start in range(0, len(notes), AT_ONCE):
        command = ["gcov", "--json-format", "--branch-probabilities", "--stdout"]
        command += map(str, notes[start : start + AT_ONCE])
        done = subprocess.run(command, capture_output=True, check=False)
        yield from map(json.loads, done.stdout.splitlines())


def stretches_of(
    path: str,
    changed: set[int],
    text: str,
    built: Collection[int],
    ran: Mapping[str, Mapping[str, Collection[int]]],
) -> Iterator[LineRange]:
    """A line with no code of its own, such as a comment or a declaration, is in none of them."""
    code = bare(text)
    functions = [definition.lines for definition in definitions(code) if definition.is_function]
    dead = [
        block
        for block in (*functions, *conditional_blocks(code))
        if not any(line in built for line in block)
    ]
    split = ["", *code.split("\n")]

    def fate(line: int) -> tuple[LineStatus, list[str]] | None:
        if line in built:
            run_by = [name for name, lines in ran.items() if line in lines.get(path, ())]
            return LineStatus.RUN if run_by else LineStatus.NOT_RUN, run_by
        in_function = any(line in function for function in functions)
        is_statement = in_function and re.match(r"\s*[^\s#].*[;{]\s*$", split[line])
        is_dead = is_statement and any(line in block for block in dead)
        return (LineStatus.NOT_BUILT, []) if is_dead else None

    fates = {line: found for line in sorted(changed) if (found := fate(line))}
    for (status, run_by), group in groupby(fates, key=fates.__getitem__):
        lines = list(group)
        yield LineRange(path, lines[0], lines[-1], len(lines), status, run_by)


def line_counts(stretches: Iterable[LineRange]) -> dict[LineStatus, int]:
    counts = dict.fromkeys(LineStatus, 0)
    for stretch in stretches:
        counts[stretch.status] += stretch.count
    return counts
