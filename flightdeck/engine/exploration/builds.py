"""The builds that one vehicle is explored on, each made when it is first needed."""

from __future__ import annotations

import shutil
from collections.abc import Collection
from functools import cache
from pathlib import Path

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import InputError
from flightdeck.engine.exploration.generating.repertoire import SourceFacts, read_source
from flightdeck.engine.exploration.judging.differences import Wording
from flightdeck.engine.exploration.session import ExplorationSession, Side
from flightdeck.engine.files import read_json
from flightdeck.engine.firmware import registry
from flightdeck.engine.firmware.building import Build, Builder
from flightdeck.engine.firmware.discovery import BUILD_NOTE, BUILD_SCHEMA, Firmware
from flightdeck.engine.firmware.git import Repo
from flightdeck.engine.firmware.recipes import recipe_of
from flightdeck.engine.messages import msg
from flightdeck.engine.source.coverage import Gcov
from flightdeck.engine.vehicles.families import FAMILIES


def has_counts(build: str | None) -> bool:
    return bool(build) and any(Path(build or "").rglob("*.gcno"))


class Builds:
    """The search flies builds in which the same files count their lines. A finding is saved on plain ones."""

    def __init__(self, session: ExplorationSession, target: str) -> None:
        self.session, self.target, self.subject = session, target, session.record.subject
        self.counted: tuple[str, ...] = ()
        self._builders, self._built = cache(self._new_builder), cache(self._build)

    def count_in(self, files: Collection[str]) -> None:
        """From now on, where that can be had."""
        if not (files and recipe_of(self.target).build_system):
            return
        why = msg("gcov is not on PATH")
        if shutil.which("gcov"):
            build = self._built(self.subject.bad, tuple(files))
            if (
                has_counts(build.path)
                and Gcov(Path(build.path or ""), {path: set() for path in files}).built
            ):
                self.counted = tuple(files)
                return
            why = build.problem or msg("the build left no notes that this gcov reads")
        self.session.say(msg("going on without line coverage: {why}", why=why))

    def builder(self) -> Builder:
        return self._builders(self.counted)

    def _new_builder(self, counted: tuple[str, ...]) -> Builder:
        repo = Repo(Path(self.subject.repo))
        return Builder(repo, self.target, self.session.settings, counted=counted)

    def build(self, commit: str, *, plain: bool = False) -> Build:
        return self._built(commit, () if plain else self.counted)

    def _build(self, commit: str, counted: tuple[str, ...]) -> Build:
        return self.session.build_with(self._builders(counted), commit, for_coverage=bool(counted))

    def sides(self, ends: tuple[str, str], *, plain: bool = False) -> tuple[Side, Side]:
        return self.good(ends[0], plain=plain), self.bad(ends[1], plain=plain)

    def good(self, end: str, *, plain: bool = False) -> Side:
        lua, program = self.subject.good_lua, self.subject.good_program
        return Side(self._named(end, msg("the good end"), plain), tuple(lua), tuple(program))

    def bad(self, end: str, *, plain: bool = False) -> Side:
        lua, program = self.subject.bad_lua, self.subject.bad_program
        return Side(self._named(end, msg("the bad end"), plain), tuple(lua), tuple(program))

    def _named(self, end: str, which: str, plain: bool) -> str:
        """As `--firmware` would name it."""
        if not self.subject.repo:
            return end
        # Files that count are compiled without warnings, so a commit may build only that way.
        return (self.build(end, plain=True).path if plain else None) or str(
            self.build(end).required(which)
        )

    def firmware(self, name: str) -> Firmware:
        return registry.resolve(name)[self.target]

    def wording(self, sides: tuple[Side, Side]) -> Wording:
        speakers = ([self.firmware(side.firmware).binary, *map(Path, side.lua)] for side in sides)
        return Wording(*(list(filter(None, files)) for files in speakers))

    def source(self, side: str) -> SourceFacts:
        """Of a commit, or of the checkout that a named firmware was built from."""
        family = FAMILIES[self.target]
        if self.subject.repo:
            return read_source(Repo(Path(self.subject.repo)), side, family)
        firmware = self.firmware(side)
        checkout, commit = firmware.checkout, firmware.origin()[0]
        if not (checkout and commit):
            return SourceFacts()
        with passing_over(InputError, KeyError):
            checkout = Path(read_json(checkout / BUILD_NOTE, BUILD_SCHEMA)["tree"])
        return read_source(Repo(checkout), commit, family)
