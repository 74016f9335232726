"""What a flight's counts say of a change: how near it came, what stopped it, and whether the builds parted."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from flightdeck.engine.evidence.result import Result
from flightdeck.engine.exploration.aiming.changes import HEADERS, CodeChange, Version, same_lines
from flightdeck.engine.exploration.aiming.codebase import Function
from flightdeck.engine.firmware.discovery import COUNTS
from flightdeck.engine.source.coverage import Counts, Gcov
from flightdeck.engine.source.cpp import Gate, lines_of

MOST_OBSTACLES = 3


class Obstacle(NamedTuple):
    """A condition on the way to a change."""

    function: Function
    gate: Gate

    @property
    def name(self) -> str:
        """It stays the same when lines above the function come and go."""
        return f"{self.function}+{self.gate.lines.start - self.function.lines.start}"


def nearness(change: CodeChange, ran: Counts) -> float:
    """Zero for a flight that passed nothing on the way to it."""
    score = 0.0
    for function, line, weight in change.hints.sites:
        lines = ran.get(function.path, {}).keys()
        score += weight * ((line in lines) + 0.3 * (not lines.isdisjoint(function.lines)))
    if changed := change.new.function:
        lines, own = ran.get(change.path, {}).keys(), change.new.lines | change.new.seams
        score += 3 * len(lines & set(changed.lines)) / len(changed.lines)
        score += 3 * len(lines & own) / max(1, len(own))
    return round(score, 3)


def passed(change: CodeChange, ran: Counts) -> dict[str, float]:
    sites = (site for site in change.hints.sites if site.line in ran.get(site.function.path, ()))
    return {
        f"{function.name}+{line - function.lines.start}": round(weight, 2)
        for function, line, weight in sites
    }


def entered(version: Version, ran: Counts) -> bool:
    function = version.function
    return bool(function and ran.get(function.path, {}).keys() & set(function.lines))


def ran_its_lines(version: Version, ran: Counts) -> bool:
    """Only those of a function have counts."""
    return bool(version.function and ran.get(version.function.path, {}).keys() & version.lines)


def branches_taken(version: Version, ran: Counts, side: str) -> Iterator[str]:
    """A name for each line of the changed function that ran, and for each way that it went."""
    if function := version.function:
        for line, counts in ran.get(function.path, {}).items():
            if line in function.lines:
                offset = line - function.lines.start
                yield from (f"{side}{offset}.{way}" for way, count in enumerate(counts) if count)


def builds_part(change: CodeChange, before: Counts, after: Counts, by: float = 0) -> bool:
    """Whether a line that both sides have ran more often on one of them, `by` more than this share."""
    old, new = change.old.function, change.new.function
    if not (old and new):
        return False
    shared = same_lines(old.file, new.file)
    ours, theirs = before.get(old.path, {}), after.get(new.path, {})
    counts = (
        (ours.get(line, (0,))[0], theirs.get(shared[line], (0,))[0])
        for line in old.lines[1:]
        # A line that goes on over several, or only closes a block, is counted as the compiler likes.
        if line in shared and _is_a_statement(old, line)
    )
    return any(abs(one - other) > by * max(one, other) for one, other in counts)


def ran_an_effect_of_its_own(change: CodeChange, before: Counts, after: Counts) -> bool:
    """Whether one side ran changed lines that set or call something, with nothing in its place on the other."""
    old, new = _effects(change.old), _effects(change.new)
    return (old > new and ran_its_lines(change.old, before)) or (
        new > old and ran_its_lines(change.new, after)
    )


def _effects(version: Version) -> set[str]:
    """The members that its changed lines assign to, and the functions that they call for no result."""
    if not (function := version.function):
        return set()
    lines = (function.file.code[line] for line in version.lines)
    found = (re.match(r"\s*([\w.>\[\]-]+)\s*(?:[-+*/|&]?=[^=]|\(.*;)", line) for line in lines)
    return {match[1] for match in found if match} - function.locals - {"if", "return", "for"}


def _is_a_statement(function: Function, line: int) -> bool:
    code = function.file.code[line].strip()
    is_alone = function.code.count(code) == 1
    return is_alone and code.endswith(";") and code.count("(") == code.count(")")


def obstacles_of(change: CodeChange) -> Iterator[Obstacle]:
    for function, line, _ in change.hints.sites:
        yield from (Obstacle(function, gate) for gate in function.gates_to(line))


def stopped_by(change: CodeChange, ran: Counts) -> list[Obstacle]:
    """The last conditions that a flight tested on the ways that it did not go to the end, the nearest first."""
    found: dict[str, Obstacle] = {}
    for function, line, _ in change.hints.sites:
        lines = ran.get(function.path, {}).keys()
        if not lines or line in lines or len(found) >= MOST_OBSTACLES:
            continue
        if lines.isdisjoint(lines_of(function.statement_at(line))):
            tested = [gate for gate in function.gates_to(line) if lines & set(gate.lines)]
            for gate in tested[-1:]:
                found.setdefault((obstacle := Obstacle(function, gate)).name, obstacle)
    return list(found.values())


class Tracer:
    """Reads the counts of one side's build, in which the changed files count their lines."""

    def __init__(self, build: Path, changes: Sequence[CodeChange], *, is_new: bool) -> None:
        watched: dict[str, set[int]] = {}
        for change in changes:
            functions = [change.old.function]
            if is_new:
                functions = [change.new.function, *(site.function for site in change.hints.sites)]
            for function in filter(None, functions):
                watched.setdefault(function.path, set()).update(function.lines)
        self.gcov = Gcov(build, watched)

    def built(self, change: CodeChange) -> list[int]:
        """The lines of its function that have code."""
        lines = change.new.function.lines if change.new.function else ()
        return sorted(self.gcov.built.get(change.path, set()).intersection(lines))

    def meets(self, change: CodeChange, ran: Counts) -> bool:
        """Whether a flight that ran these lines can have been another before the change."""
        new = change.new
        # A header's function may be compiled into files that do not count.
        if not (new.function and change.old.function) or change.path.endswith(HEADERS):
            return True
        if change.is_branch_gone:
            return entered(new, ran)
        built, deciding = self.built(change), set(new.lines)
        # A line that has no code of its own, or is gone, acts through those around it.
        is_shorter = len(change.old.lines) > len(new.lines)
        for line in new.seams | (new.lines if is_shorter else new.lines.difference(built)):
            at = bisect_left(built, line)
            deciding.update(built[max(0, at - 1) : at + 1])
        if new.seams or is_shorter:  # what is gone may have stood behind any of their conditions
            gates = (gate for line in new.seams | new.lines for gate in new.function.gates_to(line))
            deciding.update(line for gate in list(gates)[-1:] for line in gate.lines)
        return not deciding.isdisjoint(ran.get(change.path, ()))

    def take(self, run: Result, files: Collection[str]) -> Counts | None:
        """At least of these files. None if the flight left no counts."""
        counts = Path(run.path) / COUNTS
        return self.gcov.take(counts, files) if counts.is_dir() else None
