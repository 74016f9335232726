"""A diff as the functions that it changes, each as it was and as it is."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache, cached_property

from attrs import Factory, define

from flightdeck.engine.exploration.aiming.codebase import Codebase, Function, Place, SourceFile
from flightdeck.engine.exploration.aiming.hints import Hints, follow_ways
from flightdeck.engine.firmware.git import Repo
from flightdeck.engine.firmware.recipes import recipe_of
from flightdeck.engine.source.diffs import SUFFIXES, Hunk, bare, hunks, meaning_of, words_in
from flightdeck.engine.source.parameters import Declared
from flightdeck.engine.spec.scenario.model import hash_of
from flightdeck.engine.vehicles.families import FAMILIES

MOST_PLACES = 6
"""Of one function's changed lines, from which the way there is looked for."""
NEIGHBOURS, MOST_NEIGHBOURS = 3, 30
"""Unchanged files that count their lines too, to tell how near a flight came: for each change, and in all."""
HEADERS = (".h", ".hpp")


@define
class Version:
    """One side of a change."""

    codebase: Codebase
    function: Function | None = None
    lines: set[int] = Factory(set)
    """Those that the other side lacks."""
    seams: set[int] = Factory(set)
    """Those before which the other side has lines that this one lacks."""
    places: list[Place] = Factory(list)
    """Where the change acts. For one outside a function, that is where its names are used."""


class CodeChange:
    """A changed function, or what a file changes outside its functions."""

    def __init__(self, name: str, path: str, old: Version, new: Version) -> None:
        self.name, self.path, self.old, self.new = name, path, old, new
        self.diff = ""
        """The changed lines of both sides, each after its sign."""

    @cached_property
    def key(self) -> str:
        """Two commits may change one function."""
        return f"{self.name}@{hash_of(self.diff)[:6]}"

    @property
    def code(self) -> str:
        return bare(re.sub(r"(?m)^[-+]", "", self.diff))

    @cached_property
    def hints(self) -> Hints:
        """From both sides. Its sites are those of the newer."""
        hints = Hints()
        hints.hear(self.path, self.code, 1.0)
        for version in (self.old, self.new):
            hints.sites = follow_ways(version.codebase, hints, self.code, version.places)
        return hints

    @cached_property
    def only_renames_locals(self) -> bool:
        old, new = self.old.function, self.new.function
        return bool(old and new and _without_local_names(old) == _without_local_names(new))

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
    others = {
        library for name, family in FAMILIES.items() if family.source for library in listed(name)
    }
    foreign = {library for library in others - listed(target) if f"'{library}'" not in common}
    return [path for path in paths if foreign.isdisjoint(path.split("/")[1:2])]


class Sources:
    """A repository's C++. Each version of a file is parsed once, whatever commits and vehicles have it."""

    def __init__(self, repo: Repo) -> None:
        self.repo, self.at = repo, cache(self._at)
        self._files: dict[tuple[str, str], SourceFile] = {}
        self._by_word: dict[str, list[SourceFile]] = defaultdict(list)

    def _at(self, commit: str, target: str) -> Codebase:
        matters = recipe_of(target).matters()
        entries = {
            entry.path: entry
            for entry in self.repo.entries(commit)
            if entry.path.endswith(SUFFIXES) and matters(entry.path)
        }
        own = [entries[path] for path in own_files(self.repo, commit, target, list(entries))]
        unread = [entry for entry in own if (entry.path, entry.id) not in self._files]
        for path, text in self.repo.read_all(unread).items():
            file = self._files[path, entries[path].id] = SourceFile(path, text)
            for word in words_in(text):
                self._by_word[word].append(file)
        files = (self._files.get((entry.path, entry.id)) for entry in own)
        return Codebase({file.path: file for file in files if file}, self._by_word)


class Changes:
    """All that some commits change in one vehicle's build, but for comments and the wording of texts."""

    def __init__(
        self,
        sources: Sources,
        ends: tuple[str, str],
        target: str,
        paths: Sequence[str],
        declared: Sequence[Declared],
    ) -> None:
        self._sources, self._ends, self._target = sources, ends, target
        self._declared = declared
        found = hunks(sources.repo, *ends, paths)
        self.all = [change for path in paths for change in self._of_file(path, found.get(path))]

    def _of_file(self, path: str, changed: Sequence[Hunk] | None) -> Iterator[CodeChange]:
        """`changed` is None for a file that was deleted, is not text or is a submodule."""
        is_source = path.endswith(SUFFIXES)
        real = [hunk for hunk in changed or () if not (is_source and _says_the_same(hunk))]
        if changed and not real:
            return
        before, after = (self._sources.at(commit, self._target) for commit in self._ends)
        changes: dict[str, CodeChange] = {}

        def change_of(function: Function | None) -> CodeChange:
            name = str(function or path)
            if name not in changes:
                old, new = (
                    Version(codebase, _namesake(codebase.files.get(path), function))
                    for codebase in (before, after)
                )
                changes[name] = CodeChange(name, path, old, new)
            return changes[name]

        if not real:
            change_of(None)
        for hunk in real:
            removed = _by_function(before.files.get(path), hunk.lines_before)
            added = _by_function(after.files.get(path), hunk.lines)
            for change in dict.fromkeys(map(change_of, [*removed, *added] or [None])):
                change.diff += f"\n{hunk.text}"
                _note_lines(change.old, removed, hunk.lines_before)
                _note_lines(change.new, added, hunk.lines)
        for change in changes.values():
            for version in (change.old, change.new):
                version.places = self._places(change, version)
            gone = None if change.new.function else change.old.function
            # The callers of a function that has gone have changed too, unless it was an override.
            if not gone or after.named(gone.name) or len(changes) == 1:
                yield change

    def _places(self, change: CodeChange, version: Version) -> list[Place]:
        if not (function := version.function):
            is_outside = not (change.old.function or change.new.function)
            return self._uses(change, version) if is_outside else []
        chosen = sorted(version.lines or version.seams)
        return [(function, line) for line in chosen[:: len(chosen) // MOST_PLACES + 1]]

    def _uses(self, change: CodeChange, version: Version) -> list[Place]:
        """Of the macros, constants and parameters that its lines define."""
        names = re.findall(r"#\s*define\s+(\w+)", change.code)
        names += re.findall(r"(\w{6,})\s*=[^=]", change.code)
        for declaration in self._declared:
            if declaration.default in names or (
                declaration.file == change.path and change.new.lines.intersection(declaration.lines)
            ):
                names.append(declaration.variable)
        folder = change.path.rpartition("/")[0]
        users = (
            place
            for name in list(dict.fromkeys(names))[:3]
            for place in version.codebase.users(name)
        )
        return sorted(users, key=lambda user: not user[0].path.startswith(folder))[:MOST_PLACES]

    def files_to_count(self) -> list[str]:
        """The changed ones, those that use a changed header's functions, and the nearest others."""
        counted = {change.path for change in self.all if change.new.function}
        near = defaultdict[str, float](float)
        for change in self.all:
            sites = [site for site in change.hints.sites if _is_flown(site.function.path)]
            if change.path.endswith(HEADERS):
                counted |= {site.function.path for site in sites[:3]}
            others = [site for site in sites if site.function.path != change.path]
            nearest = list(dict.fromkeys(site.function.path for site in others))[:NEIGHBOURS]
            for site in (site for site in others if site.function.path in nearest):
                near[site.function.path] = max(near[site.function.path], site.weight)
        ranked = sorted(near.keys() - counted, key=lambda path: (-near[path], path))
        return sorted({*counted, *ranked[:MOST_NEIGHBOURS]})


def changes_code(repo: Repo, ends: tuple[str, str], paths: Sequence[str]) -> bool:
    """Whether more than comments and wording differs in these files."""
    found = hunks(repo, *ends, paths)
    return any(
        path not in found
        or not path.endswith(SUFFIXES)
        or not all(map(_says_the_same, found[path]))
        for path in paths
    )


def _is_flown(path: str) -> bool:
    """Whether its counts are worth what they slow each flight."""
    return path.endswith(".cpp") and not re.search(
        r"/(AP_(Param|Logger|HAL\w*|Math|DDS)|SITL)/|[Hh]eli", path
    )


def _says_the_same(hunk: Hunk) -> bool:
    old, new = ("\n".join(re.findall(rf"(?m)^\{sign}(.*)", hunk.text)) for sign in "-+")
    return meaning_of(old) == meaning_of(new)


def _without_local_names(function: Function) -> list[str | int]:
    """Its words, with each local as its place among the locals."""
    words = meaning_of("\n".join(function.file.text[function.lines.start : function.lines.stop]))
    places = list(dict.fromkeys(word for word in words if word in function.locals))
    return [places.index(word) if word in function.locals else word for word in words]


def _namesake(file: SourceFile | None, function: Function | None) -> Function | None:
    functions = file.functions if file and function else ()
    return next((other for other in functions if str(other) == str(function)), None)


def _by_function(file: SourceFile | None, lines: range) -> dict[Function | None, set[int]]:
    """Those that have code."""
    found = defaultdict[Function | None, set[int]](set)
    for line in lines:
        if file and file.code[line].strip():
            found[file.function_at(line)].add(line)
    return found


def _note_lines(version: Version, changed: dict[Function | None, set[int]], whole: range) -> None:
    function = version.function
    version.lines |= changed.get(function, set())
    after = whole.stop if whole else whole.start + 1  # as git numbers an empty side
    if function and function not in changed and after in function.lines:
        version.seams.add(after)


@cache
def same_lines(one: SourceFile, other: SourceFile) -> dict[int, int]:
    """For each line that two versions of a file share, its number in the other."""
    if one is other:
        return {line: line for line in range(len(one.code))}
    blocks = SequenceMatcher(None, one.text, other.text).get_matching_blocks()
    return {ours + step: theirs + step for ours, theirs, size in blocks for step in range(size)}
