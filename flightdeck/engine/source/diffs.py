"""The changed lines of a diff, and source text without its comments."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from flightdeck.engine.firmware.git import Repo

SUFFIXES = (".c", ".cc", ".cpp", ".h", ".hpp")
_NOISE = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""", re.DOTALL)
_NOT_WORDING = re.compile(r"%[-+#.\d]*[a-zA-Z]+|\d+")
_HUNK = re.compile(
    r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@.*\n((?:[-+ \\].*\n?)*)", re.MULTILINE
)


class Hunk(NamedTuple):
    """A run of changed lines."""

    lines: range
    """In the newer file. Empty where lines were only removed."""
    text: str
    lines_before: range
    """In the older file."""


def hunks(
    repo: Repo, old: str, new: str, paths: Iterable[str], context: int = 0
) -> dict[str, list[Hunk]]:
    """By the newer path. Only `paths` are read, as a partial clone may lack the large files."""
    if not (wanted := tuple(paths)):
        return {}
    diff = repo.diff(old, new, f"-U{context}", "-M", paths=wanted)
    text = diff.decode(errors="replace").replace("\r", "")
    found = {}
    for part in re.split(r"(?m)^diff --git ", text):
        if path := re.search(r"(?m)^\+\+\+ b/(.+?)\t?$", part):
            found[path[1]] = [
                Hunk(_lines(start, count), body, _lines(old_start, old_count))
                for old_start, old_count, start, count, body in _HUNK.findall(part)
            ]
    return found


def _lines(start: str, count: str) -> range:
    return range(int(start), int(start) + int(count or 1))


def source_hunks(repo: Repo, old: str, new: str, paths: Iterable[str]) -> dict[str, list[Hunk]]:
    return hunks(repo, old, new, (path for path in paths if path.endswith(SUFFIXES)))


def bare(text: str) -> str:
    """Without comments and the insides of strings, and with every line where it was."""

    def emptied(found: re.Match[str]) -> str:
        return ("" if found[0].startswith("/") else '""') + "\n" * found[0].count("\n")

    return _NOISE.sub(emptied, text)


def meaning_of(text: str) -> list[str]:
    """The same for code that differs only in its layout, its comments or the wording of a sentence."""

    def kept(found: re.Match[str]) -> str:
        if found[0].startswith("/"):
            return " "
        is_a_sentence = " " in found[0]
        return " ".join(['"', *_NOT_WORDING.findall(found[0])]) if is_a_sentence else found[0]

    return re.findall(r"\w+|\S", _NOISE.sub(kept, text))


def words_in(text: str) -> set[str]:
    return set(re.findall(r"[A-Za-z_]\w*", text))


def conditional_blocks(code: str) -> Iterator[range]:
    """The lines of each branch of each `#if`."""
    starts: list[int] = []
    for number, line in enumerate(code.split("\n"), 1):
        if directive := re.match(r"\s*#\s*(if|el|endif)", line):
            if directive[1] != "if" and starts:
                yield range(starts.pop() + 1, number)
            if directive[1] != "endif":
                starts.append(number)
