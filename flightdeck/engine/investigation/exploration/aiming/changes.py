"""A diff as the functions that it changes, each with hints of how to get there."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from flightdeck.engine.firmware.git import Repo
from flightdeck.engine.firmware.recipes import recipe_of
from flightdeck.engine.investigation.exploration.aiming.codebase import Codebase, Function, Place
from flightdeck.engine.investigation.exploration.aiming.hints import Hints, hints_for
from flightdeck.engine.investigation.impact.parameters import Declared
from flightdeck.engine.investigation.impact.source import SUFFIXES, Hunk, bare, hunks
from flightdeck.engine.vehicles.families import FAMILIES

MOST_PLACES = 6
"""Of one function's changed lines, from which the way there is looked for."""
MOST_NEIGHBOURS = 10
"""Unchanged files that count their lines too, to tell how near a flight came."""


class Change(NamedTuple):
    """A changed function, or what a file changes outside its functions."""

    name: str
    path: str
    lines: frozenset[int]
    function: Function | None
    hints: Hints
    diff: str
    """The changed lines of both sides, each after its sign."""

    @property
    def removes(self) -> bool:
        return self.diff.count("\n-") > self.diff.count("\n+")

    @property
    def is_branch_gone(self) -> bool:
        """Whether a flight may pass by all that is left of a way that it took before."""
        return bool(re.search(r"\n-.*(\b(case|default|else)\b|#)", self.diff))


def own_files(repo: Repo, commit: str, target: str, paths: Sequence[str]) -> list[str]:
    """Without the libraries that only other vehicles list in their wscript."""

    def listed(family: str) -> set[str]:
        script = repo.read(commit, f"{FAMILIES[family].source}/wscript")
        return set(re.findall(r"""['"](A[A-Z]+_\w+)['"]""", script))

    common = repo.read(commit, "Tools/ardupilotwaf/ardupilotwaf.py")
    others = {each for name, family in FAMILIES.items() if family.source for each in listed(name)}
    foreign = {each for each in others - listed(target) if f"'{each}'" not in common}
    return [each for each in paths if foreign.isdisjoint(each.split("/")[1:2])]


class Changes:
    """All that a range of commits changes in one vehicle's build."""

    def __init__(
        self,
        repo: Repo,
        good: str,
        bad: str,
        target: str,
        paths: Sequence[str],
        declared: Sequence[Declared],
    ) -> None:
        matters = recipe_of(target).matters()
        entries = {
            e.path: e for e in repo.entries(bad) if e.path.endswith(SUFFIXES) and matters(e.path)
        }
        own = own_files(repo, bad, target, list(entries))
        self.codebase = Codebase(repo.read_all([entries[each] for each in own]))
        self._declared = declared
        found = hunks(repo, good, bad, paths)
        self.lines = {
            path: {line for hunk in each for line in hunk.lines}
            for path, each in found.items()
            if path in self.codebase.files
        }
        """Those that the newer side has, by source file."""
        self.all = [change for path, each in found.items() for change in self._of_file(path, each)]
        self.is_all_code = found.keys() >= set(paths) and all(each.function for each in self.all)
        """Whether a flight that enters no changed function must be the same on both sides."""

    def _of_file(self, path: str, changed: Sequence[Hunk]) -> Iterator[Change]:
        functions = self.codebase.held.get(path, [])
        lines, diffs = (
            defaultdict[Function | None, set[int]](set),
            defaultdict[Function | None, str](str),
        )
        for hunk in changed:
            diff = re.sub(r"(?m)^[-+]", "", hunk.text)
            # Where lines were only removed, the one after them stands in.
            touched = (hunk.lines or [hunk.lines.start + 1]) if bare(diff).strip() else ()
            owners = dict.fromkeys(
                next((f for f in functions if n in f.lines), None) for n in touched
            )
            for owner in owners:
                is_whole = owner and not hunk.lines and hunk.lines.start not in owner.lines
                key = None if is_whole else owner
                lines[key] |= {n for n in touched if not key or n in key.lines}
                diffs[key] += f"\n{hunk.text}"
        for function, numbers in lines.items():
            diff = bare(re.sub(r"(?m)^[-+]", "", diffs[function]))
            places = self._in(function, numbers) if function else self._uses(path, numbers, diff)
            hints = hints_for(self.codebase, path, diff, places)
            yield Change(
                str(function or path), path, frozenset(numbers), function, hints, diffs[function]
            )

    def _in(self, function: Function, numbers: set[int]) -> list[Place]:
        with_code = [each for each in sorted(numbers) if function.file.code[each].strip(" {}")]
        chosen = with_code or sorted(numbers)
        return [(function, each) for each in chosen[:: len(chosen) // MOST_PLACES + 1]]

    def _uses(self, path: str, numbers: set[int], diff: str) -> list[Place]:
        """Of the macros, constants and parameters that these lines define."""
        names = re.findall(r"#\s*define\s+(\w+)", diff) + re.findall(r"(\w{6,})\s*=[^=]", diff)
        for each in self._declared:
            if each.default in names or (each.file == path and numbers.intersection(each.lines)):
                names.append(each.variable)
        folder = path.rpartition("/")[0]
        users = (
            place for name in list(dict.fromkeys(names))[:3] for place in self.codebase.users(name)
        )
        return sorted(users, key=lambda each: not each[0].path.startswith(folder))[:MOST_PLACES]

    def files_to_count(self) -> list[str]:
        """The changed ones, those that use a changed header's functions, and the nearest others."""
        compiled = {path for path in self.lines if not path.endswith((".h", ".hpp"))}
        near = defaultdict[str, float](float)
        for change in self.all:
            sites = [each for each in change.hints.sites if each.function.path.endswith(".cpp")]
            if change.path not in compiled:
                compiled |= {each.function.path for each in sites[:3]}
            for each in sites:
                near[each.function.path] = max(near[each.function.path], each.weight)
        others = sorted(near.keys() - compiled, key=lambda path: (-near[path], path))
        return sorted({*compiled, *others[:MOST_NEIGHBOURS]})

    def watched_lines(self) -> Mapping[str, set[int]]:
        """The changed ones, and those of the functions on the way to them."""
        watched = {path: set(lines) for path, lines in self.lines.items()}
        for site in (each for change in self.all for each in change.hints.sites):
            watched.setdefault(site.function.path, set()).update(site.function.lines)
        return watched
