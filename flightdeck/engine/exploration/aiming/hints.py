"""What the code on the way to a change mentions: its conditions, its callers, and who sets its state."""

from __future__ import annotations

import heapq
import math
import posixpath
import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import count
from typing import NamedTuple

from flightdeck.engine.exploration.aiming.codebase import Codebase, Function, Place
from flightdeck.engine.exploration.aiming.words import words_of
from flightdeck.engine.source.cpp import lines_of

MOST_SITES = 60
FAINT = 0.08
NEARBY_LINES = 25
ACCESSOR_LINES = 16
FEW_WRITERS = 8
_NAME = re.compile(r"(?:\w+::)?[A-Za-z_]\w*(?!::)\b")
_CASE = re.compile(r"\s*(case\b|default\s*:)")


class Site(NamedTuple):
    """A line that a flight is likely to pass on its way to the change."""

    function: Function
    line: int
    weight: float


class Hints:
    """Names and words, each with the weight of the nearest place that mentions it."""

    def __init__(self) -> None:
        self.names: dict[str, dict[str, float]] = {}
        """By the name, and then by the file."""
        self.words: dict[str, float] = {}
        self.files: dict[str, float] = {}
        self.sites: list[Site] = []

    def name(self, name: str) -> float:
        return max(self.names.get(name, {}).values(), default=0.0)

    def hear(self, path: str, code: str, weight: float, comment: str = "") -> None:
        self.files[path] = max(weight, self.files.get(path, 0))
        for name in _names_in(code):
            files = self.names.setdefault(name, {})
            if weight > files.get(path, 0):
                files[path] = weight
        for text, share in ((code, weight), (comment, weight * 0.6)):
            for word in words_of(text):
                if share > self.words.get(word, 0):
                    self.words[word] = share


@cache
def _names_in(code: str) -> tuple[str, ...]:
    """`Mode::RTL` is there both whole and as `RTL`."""
    names = (
        spelling for name in _NAME.findall(code) for spelling in (name, name.rpartition(":")[2])
    )
    return tuple(dict.fromkeys(names))


def _context(function: Function, line: int) -> dict[int, float]:
    """The lines that decide whether this one runs count most, and those of other cases not at all."""
    code, shares = function.file.code, {}
    for step, nearby in ((1, 8), (-1, NEARBY_LINES)):
        for number in range(line + step, line + step * nearby, step):
            if number not in function.lines or _CASE.match(code[number]):
                break
            is_its_comment = 0 < line - number < 4 and not code[number].strip()
            shares[number] = 0.8 if is_its_comment else 0.3
    for gate in function.gates_to(line):
        labels = [number for label in gate.labels for number in lines_of(label)]
        shares |= dict.fromkeys([*gate.lines, *labels], 1.0 if gate.holds else 0.6)
    return shares | {line: 1.0}


class _Walk:
    """Goes outwards from a change, to the strongest lead first."""

    def __init__(self, codebase: Codebase, hints: Hints) -> None:
        self.codebase, self.hints, self._order = codebase, hints, count()
        self.sites: list[Site] = []
        self._entered = set[Function]()
        self._waiting: list[tuple[float, int, Function, int]] = []

    def add(self, places: Sequence[Place], weight: float) -> None:
        """Of many ways that lead there, each says less."""
        weight /= math.sqrt(len({function for function, _ in places}) or 1)
        if weight > FAINT:
            for function, line in places:
                heapq.heappush(self._waiting, (-weight, next(self._order), function, line))

    def run(self) -> None:
        seen, entered = set[Place](), self._entered
        while self._waiting and len(seen) < MOST_SITES:
            lack, _, function, line = heapq.heappop(self._waiting)
            if (function, line) not in seen:
                seen.add((function, line))
                self._visit(Site(function, line, -lack))
            if function not in entered:
                entered.add(function)
                self.add(self.codebase.callers(function), -lack * 0.85)

    def _visit(self, site: Site) -> None:
        function, hints = site.function, self.hints
        self.sites.append(site)
        stem = posixpath.splitext(posixpath.basename(function.path))[0]
        hints.hear(function.path, f"{function.owner} {function.name} {stem}", site.weight)
        for number, share in _context(function, site.line).items():
            code, weight = function.file.code[number], site.weight * share
            hints.hear(function.path, code, weight, function.file.text[number])
            if weight >= 0.3:
                self.follow(function, code, weight, 2)

    def follow(
        self, function: Function, code: str, weight: float, depth: int, fading: float = 0.7
    ) -> None:
        """Into the short functions that a line calls, and to where its conditions' state is set."""
        if depth:
            for name in dict.fromkeys(re.findall(r"(\w+)\s*\(", code)):
                found = self.codebase.named(name)
                own = [candidate for candidate in found if candidate.owner == function.owner]
                for callee in own or (found if len(found) <= 2 else ()):
                    if len(callee.lines) <= ACCESSOR_LINES and callee not in {
                        function,
                        *self._entered,
                    }:
                        self.hints.hear(callee.path, callee.code, weight * 0.7)
                        self.follow(callee, callee.code, weight * fading, depth - 1, fading)
        if weight > 0.5 and re.search(r"\b(if|return|switch)\b|&&|\|\|", code):
            self.add_writers(function, code, weight * fading)

    def add_writers(self, function: Function, code: str, weight: float) -> None:
        for name in dict.fromkeys(re.findall(r"\b([a-z_]\w{4,})\b(?!\s*(?:\(|->|\.))", code)):
            writers = [
                writer for writer in self.codebase.writers(name) if writer[0] is not function
            ]
            if len({writer for writer, _ in writers}) <= FEW_WRITERS:
                self.add(writers, weight)


def follow_ways(codebase: Codebase, hints: Hints, diff: str, places: Iterable[Place]) -> list[Site]:
    """Adds what is mentioned on the ways to some places, and returns the lines that those ways pass.

    `diff` has the changed lines of both sides.
    """
    walk = _Walk(codebase, hints)
    for function, line in places:
        walk.add([(function, line)], 1.0)
        walk.add_writers(function, diff, 0.6)
        # A condition that came or went decides whether the two sides differ.
        for condition in re.findall(r"\b(?:if|while|switch)\b.*|.*(?:&&|\|\||\?).*", diff):
            walk.follow(function, condition, 1.0, 2, fading=0.95)
    walk.run()
    return walk.sites
