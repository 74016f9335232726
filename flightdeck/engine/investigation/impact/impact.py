"""What a diff touches, and what of that the suite never exercises."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence

from attrs import evolve

from flightdeck.engine.firmware.git import Repo
from flightdeck.engine.firmware.recipes import changed_inputs, further_inputs
from flightdeck.engine.investigation.cases import Scenarios
from flightdeck.engine.investigation.findings import Impact
from flightdeck.engine.investigation.impact.reach import Reach
from flightdeck.engine.messages import msg
from flightdeck.engine.settings import Settings
from flightdeck.engine.source.cpp import definitions
from flightdeck.engine.source.diffs import (
    Hunk,
    bare,
    source_hunks,
    words_in,
)
from flightdeck.engine.source.modes import mode_classes
from flightdeck.engine.source.parameters import (
    Declared,
    declared,
    with_default,
)
from flightdeck.engine.vehicles.families import FAMILIES

HOWS = DECLARATION, DEFAULT, CHANGED_LINE, CHANGED_FUNCTION = (
    msg("its declaration"),
    msg("its default"),
    msg("on a changed line"),
    msg("in a changed function"),
)
"""How a diff can touch a parameter, the most direct first."""


class ChangedFile:
    """A file of the diff, with the functions that its changes lie in."""

    def __init__(self, path: str, text: str, changes: Sequence[Hunk]) -> None:
        self.path, code = path, bare(text)
        self.lines = {line for hunk in changes for line in hunk.lines or [hunk.lines.start]}
        diff = "".join(hunk.text for hunk in changes)
        self.words = words_in(bare(diff))
        self.defined = set(re.findall(r"#\s*define\s+(\w+)", diff))
        found = definitions(code) if self.words else ()
        around = [definition for definition in found if not self.lines.isdisjoint(definition.lines)]
        self.classes = {definition.owner for definition in around if definition.owner}
        split = code.split("\n")
        bodies = (
            "\n".join(split[definition.lines.start - 1 : definition.lines.stop - 1])
            for definition in around
            if definition.is_function
        )
        self.near = words_in("\n".join(bodies))

    def touches(self, declaration: Declared) -> Iterator[str]:
        if self.path == declaration.file and not self.lines.isdisjoint(declaration.lines):
            yield DECLARATION
        if declaration.default in self.defined:
            yield DEFAULT
        beside = posixpath.dirname(self.path) == posixpath.dirname(declaration.file)
        # A vehicle's short names, such as `options`, mean something else in a library.
        if beside or (declaration.everywhere and "_" in declaration.variable):
            if declaration.variable in self.words:
                yield CHANGED_LINE
            if declaration.variable in self.near:
                yield CHANGED_FUNCTION


def impact_of(
    repo: Repo, good: str, bad: str, target: str, suite: Scenarios, settings: Settings
) -> Impact:
    paths = changed_inputs(repo, good, bad, target, further_inputs(settings))
    files = [
        ChangedFile(path, repo.read(bad, path), hunk)
        for path, hunk in source_hunks(repo, good, bad, paths).items()
    ]
    classes = sorted({name for file in files for name in file.classes})
    modes = _modes_of(classes, repo, bad, target)
    touched = _touched(declared(repo, bad, target), files)
    parameters = [with_default(repo, bad, declaration) for declaration in touched]
    reaches = [Reach(case, suite.library) for case in suite.cases if case.target == target]
    unflown = sorted(set(modes).difference(*(reach.modes for reach in reaches)))
    varied = set(suite.request.params).union(*(reach.params for reach in reaches))
    varied.update(name for file in suite.request.param_files for name in file.values)
    renames = FAMILIES[target].renames
    usual = [parameter for parameter in parameters if not renames.among(parameter.name, varied)]
    return Impact(
        target=target,
        files=paths,
        classes=classes,
        modes=modes,
        parameters=parameters,
        unflown_modes=unflown,
        default_parameters=[parameter.name for parameter in usual],
    )


def _modes_of(classes: Sequence[str], repo: Repo, commit: str, target: str) -> list[str]:
    by_class = mode_classes(repo, commit, target)
    return sorted({by_class[class_] for class_ in classes if class_ in by_class})


def _touched(catalogue: Sequence[Declared], files: Sequence[ChangedFile]) -> list[Declared]:
    found = {
        declaration.parameter.name: declaration._replace(
            parameter=evolve(declaration.parameter, how=min(hows, key=HOWS.index))
        )
        for declaration in catalogue
        if (hows := [how for file in files for how in file.touches(declaration)])
    }
    return sorted(
        found.values(),
        key=lambda declaration: (HOWS.index(declaration.parameter.how), declaration.parameter.name),
    )
