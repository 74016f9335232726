"""The builds that one vehicle is explored on, each made when it is first needed."""

from __future__ import annotations

import shutil
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from flightdeck.engine.errors import InputError
from flightdeck.engine.files import read_json
from flightdeck.engine.firmware import registry
from flightdeck.engine.firmware.building import Build, Builder
from flightdeck.engine.firmware.discovery import BUILD_NOTE, BUILD_SCHEMA, Firmware
from flightdeck.engine.firmware.git import Repo
from flightdeck.engine.firmware.recipes import recipe_of
from flightdeck.engine.investigation.exploration.generating.repertoire import Source, read_source
from flightdeck.engine.investigation.exploration.judging.differences import Wording
from flightdeck.engine.investigation.exploration.session import Session
from flightdeck.engine.vehicles.families import FAMILIES


class Builds:
    """The good and the bad side, as `--firmware` would name them."""

    def __init__(self, session: Session, target: str) -> None:
        self.session, self.target, self.subject = session, target, session.record.subject

    @cached_property
    def good(self) -> str:
        return self._side(self.subject.good, "the good end")

    @cached_property
    def bad(self) -> str:
        return self._side(self.subject.bad, "the bad end")

    def _side(self, name: str, which: str) -> str:
        return str(self._build(name).required(which)) if self.subject.repo else name

    def counting(self, files: Collection[str]) -> Path | None:
        """The bad side, with these files counting their lines. None where that cannot be had."""
        if not (files and recipe_of(self.target).counts_by_file):
            return None
        build = self._build(self.subject.bad, files) if shutil.which("gcov") else None
        if build and build.path and any(Path(build.path).rglob("*.gcno")):
            return Path(build.path)
        why = (build.problem or "the build left no gcov notes") if build else "gcov is not on PATH"
        self.session.say(f"going on without line coverage: {why}")
        return None

    def _build(self, commit: str, counted: Collection[str] = ()) -> Build:
        session = self.session
        builder = Builder(
            Repo(Path(self.subject.repo)), self.target, session.settings, counted=counted
        )
        what = f"building {self.target} at {commit[:10]}" + (" for coverage" if counted else "")
        with session.off_the_clock():
            build = builder.build(commit, lambda step: session.working(f"{what} {step}"))
        if build.seconds:
            session.say(f"{what}: {build.problem or f'{build.seconds:.0f} s'}")
        return build

    def firmware(self, name: str) -> Firmware:
        return registry.resolve(name)[self.target]

    @cached_property
    def wording(self) -> Wording:
        binaries = (self.firmware(each).binary for each in (self.good, self.bad))
        return Wording(*(each.read_bytes() if each else b"" for each in binaries))

    def source(self, side: str) -> Source:
        """Of a commit, or of the checkout that a named firmware was built from."""
        family = FAMILIES[self.target]
        if self.subject.repo:
            return read_source(Repo(Path(self.subject.repo)), side, family)
        firmware = self.firmware(side)
        checkout, commit = firmware.checkout, firmware.origin()[0]
        if not (checkout and commit):
            return Source()
        with suppress(InputError, KeyError):
            checkout = Path(read_json(checkout / BUILD_NOTE, BUILD_SCHEMA)["tree"])
        return read_source(Repo(checkout), commit, family)
