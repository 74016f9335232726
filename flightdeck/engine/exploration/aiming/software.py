"""Hints from a user's scripts or program: the modes, commands and parameters that their text names."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from flightdeck.engine.exploration.aiming.hints import Hints
from flightdeck.engine.exploration.generating.repertoire import Repertoire
from flightdeck.engine.exploration.record import Subject
from flightdeck.engine.vehicles.kinds import kinds_of

MOST_BYTES = 1 << 20
NEARBY_LINES = 8


def hints_of_software(subject: Subject, repertoire: Repertoire) -> Hints | None:
    """Lines that only one side has count most, and then those around them. None without any."""
    old = _lines_in([*subject.good_lua, *subject.good_program])
    new = _lines_in([*subject.bad_lua, *subject.bad_program])
    hints, changed = Hints(), set(old) ^ set(new)
    modes = {name for kind in kinds_of(repertoire.family) for name in kind.modes.numbers}
    for lines in (old, new):
        for number, line in enumerate(lines):
            nearby = lines[max(0, number - NEARBY_LINES) : number + NEARBY_LINES]
            weight = 1.0 if line in changed else 0.4 if changed.isdisjoint(nearby) else 0.8
            named = modes.intersection(re.findall(r"\w+", line))
            hints.hear("", " ".join([line, *(f"Number::{mode}" for mode in sorted(named))]), weight)
    return hints if old or new else None


def _lines_in(words: Sequence[str]) -> list[str]:
    """Of the small text files among them."""
    files = (path for path in map(Path, words) if path.is_absolute() and path.is_file())
    contents = (path.read_bytes() for path in files if path.stat().st_size < MOST_BYTES)
    texts = (data.decode(errors="replace") for data in contents if b"\0" not in data)
    return [line.strip() for text in texts for line in text.splitlines()]
