"""Which changed lines the suite runs, by one build with gcov."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path
from typing import Any

from attrs import evolve

from flightdeck.engine.errors import InputError
from flightdeck.engine.files import read_json
from flightdeck.engine.firmware.discovery import BUILD_NOTE, BUILD_SCHEMA, COUNTS
from flightdeck.engine.investigation.cases import FlightRequest
from flightdeck.engine.investigation.findings import LineCoverage, LineRange
from flightdeck.engine.investigation.impact.source import (
    bare,
    conditional_blocks,
    definitions,
    source_hunks,
)
from flightdeck.engine.investigation.runner import Runner
from flightdeck.engine.outcomes import Verdict
from flightdeck.engine.process import cores

AT_ONCE = 40
"""Object files for one call of gcov, whose answer is held in memory."""
Lines = dict[str, set[int]]


def line_coverage(runner: Runner, target: str) -> LineCoverage:
    if not shutil.which("gcov"):
        raise InputError("gcov is not on PATH", "Install it. It comes with GCC.")
    repo, good, bad = runner.repo, runner.record.good.id, runner.record.bad.id
    changed = {
        path: {line for each in changes for line in each.lines}
        for path, changes in source_hunks(repo, good, bad, repo.changed(good, bad)).items()
    }
    build = runner.build(target, bad, coverage=True).required("with gcov, the bad end")
    gcov = Gcov(build, changed)
    flown = _fly_counting(runner, target, build)
    silent = [name for name, counts in flown.items() if not counts.is_dir()]
    runner.say("reading the counts")
    with ThreadPoolExecutor(cores()) as pool:
        ran = dict(zip(flown, pool.map(gcov.take, flown.values()), strict=True))
    stretches: list[LineRange] = []
    for path, lines in changed.items():
        stretches += stretches_of(
            path, lines, repo.read(bad, path), gcov.built.get(path, set()), ran
        )
    return LineCoverage(target, stretches, len(flown), silent)


def _fly_counting(runner: Runner, target: str, build: Path) -> dict[str, Path]:
    """Each case's folder of counts. They are large and not kept, so no earlier flight will do."""
    cases = [each for each in runner.suite.cases if each.target == target]
    runner.say(f"flying {len(cases)} scenarios for coverage")
    batch = evolve(runner.batch, resume=False, cluster=None)
    results = runner.suite.fly([FlightRequest(each, 0, build) for each in cases], batch)
    batch.controls.raise_if_cancelled()
    runs = {case.name: run for case, run in zip(cases, results, strict=True)}
    runner.record.runs |= {run.run_id: name for name, run in runs.items()}
    return {
        name: Path(run.path) / COUNTS
        for name, run in runs.items()
        if run.verdict != Verdict.SKIPPED
    }


class Gcov:
    """Reads the counts that flights on a coverage build leave."""

    def __init__(self, build: Path, changed: Mapping[str, set[int]]) -> None:
        self.build, self.changed = build, changed
        self.tree = read_json(build / BUILD_NOTE, BUILD_SCHEMA)["tree"]
        if not (notes := sorted(build.rglob("*.gcno"))):
            raise InputError(
                "the build left no gcov notes", "Have build_command use CXXFLAGS and LDFLAGS."
            )
        names = re.compile(
            b"|".join(re.escape(os.fsencode(Path(each).name)) for each in changed) or b"$^"
        )
        self.built: Lines = {}
        """Of the changed files, every line that has code."""
        self.objects: dict[Path, set[str]] = {}
        """The files whose changed lines each object holds, by its place in the build."""
        relevant = [each for each in notes if names.search(each.read_bytes())]
        for note, path, counts in self._read(relevant):
            self.built.setdefault(path, set()).update(counts)
            if not changed[path].isdisjoint(counts):
                self.objects.setdefault(note.relative_to(build), set()).add(path)

    def _read(self, notes: Sequence[Path]) -> Iterator[tuple[Path, str, Counter[int]]]:
        """For each object and each changed file in it, how often each line ran."""
        for report in _reports(notes):
            for file in report["files"]:
                whole = Path(report["current_working_directory"], file["file"])
                if (path := os.path.relpath(whole, self.tree)) in self.changed:
                    counts = Counter[int]()
                    for each in file["lines"]:  # a template's line comes once for each use
                        counts[each["line_number"]] += each["count"]
                    yield Path(report["data_file"]), path, counts

    def take(self, folder: Path, only: Collection[str] | None = None) -> Lines:
        """The lines that one flight ran, at least in these files. Its counts are then removed."""
        inside = folder / Path(self.tree).relative_to("/")
        wanted = (o for o, held in self.objects.items() if only is None or held.intersection(only))
        notes = [each for each in sorted(wanted) if (inside / each).with_suffix(".gcda").exists()]
        for each in notes:
            (inside / each).symlink_to(self.build / each)
        ran: Lines = {}
        for _, path, counts in self._read([inside / each for each in notes]):
            ran.setdefault(path, set()).update(
                line for line in self.changed[path] if counts.get(line)
            )
        shutil.rmtree(folder, ignore_errors=True)
        return ran


def _reports(notes: Sequence[Path]) -> Iterator[Any]:
    for start in range(0, len(notes), AT_ONCE):
        command = ["gcov", "--json-format", "--stdout", *map(str, notes[start : start + AT_ONCE])]
        done = subprocess.run(command, capture_output=True, check=False)
        yield from map(json.loads, done.stdout.splitlines())


def stretches_of(
    path: str, changed: set[int], text: str, built: Collection[int], ran: Mapping[str, Lines]
) -> Iterator[LineRange]:
    """A line with no code of its own, such as a comment or a declaration, is in none of them."""
    code = bare(text)
    functions = [each.lines for each in definitions(code) if each.is_function]
    dead = [
        each
        for each in (*functions, *conditional_blocks(code))
        if not any(line in built for line in each)
    ]
    split = ["", *code.split("\n")]

    def fate(line: int) -> tuple[str, list[str]]:
        if line in built:
            by = [name for name, lines in ran.items() if line in lines.get(path, ())]
            return "run" if by else "not run", by
        in_function = any(line in each for each in functions)
        statement = in_function and re.match(r"\s*[^\s#].*[;{]\s*$", split[line])
        return "not built" if statement and any(line in each for each in dead) else "", []

    fates = [(line, found) for line in sorted(changed) if (found := fate(line))[0]]
    for (status, by), group in groupby(fates, key=lambda each: each[1]):
        lines = [line for line, _ in group]
        yield LineRange(path, lines[0], lines[-1], len(lines), status, by)
