"""Builds and flies for an investigation, and writes down each thing as it is done."""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from flightdeck.engine.evidence.result import Result
from flightdeck.engine.execution.batch import Batch
from flightdeck.engine.firmware.building import Build, Builder
from flightdeck.engine.firmware.git import Repo
from flightdeck.engine.investigation.cases import Case, FlightRequest, Suite
from flightdeck.engine.investigation.record import Investigation
from flightdeck.engine.outcomes import Verdict
from flightdeck.engine.settings import Settings

Wanted = tuple[Case, str, int]
"""A case, a commit and a seed."""


def _did_not_start(run: Result) -> bool:
    code = run.code or ""
    return run.verdict == Verdict.ERROR and (code.endswith("_failed") or code == "no_parameters")


class Runner:
    """An investigation's builds and flights, and its record."""

    def __init__(
        self, record: Investigation, suite: Suite, settings: Settings, batch: Batch
    ) -> None:
        self.record, self.suite, self.settings, self.batch = record, suite, settings, batch
        self.repo = Repo(Path(record.request.repo))
        self._builders: dict[tuple[str, bool], Builder] = {}
        self._flown: dict[FlightRequest, Result] = {}
        self._saved = 0.0
        self.earlier: list[Build] = []
        """The builds of this investigation before it was interrupted."""
        self.kept = True
        """False where only a part of an investigation is wanted, which leaves no record."""

    def case(self, name: str) -> Case:
        return next(each for each in self.suite.cases if each.name == name)

    def builder(self, target: str, coverage: bool = False) -> Builder:
        if (target, coverage) not in self._builders:
            self._builders[target, coverage] = Builder(
                self.repo, target, self.settings, coverage=coverage
            )
        return self._builders[target, coverage]

    def differing(self, *commits: str) -> list[Case]:
        """The cases whose firmware is not the same at all these commits."""
        keys = {each: {*map(self.builder(each).key, commits)} for each in self.suite.targets}
        return [each for each in self.suite.cases if len(keys[each.target]) > 1]

    def say(self, text: str) -> None:
        self.batch.watcher.remark(text)
        self.record.doing = text
        self.save()

    def save(self) -> None:
        if self.kept:
            self.record.save(self.settings.runs_dir)
        self._saved = time.monotonic()

    def _building(self, what: str, step: str) -> None:
        self.batch.controls.raise_if_cancelled()
        self.record.doing = f"{what} {step}"
        self.batch.watcher.working(self.record.doing)
        if time.monotonic() - self._saved > 1:
            self.save()

    def build(self, target: str, commit: str, coverage: bool = False) -> Build:
        """An unbuildable commit is remembered here only, as its cause may be the machine's."""
        builder, built = self.builder(target, coverage), self.record.built
        known = next(
            (each for each in (*built, *self.earlier) if each.key == builder.key(commit)), None
        )
        if known and (known.path is None or Path(known.path).is_dir()):
            if known not in built:
                built.append(known)
            return known
        what = f"building {target} at {commit[:10]}" + (" for coverage" if coverage else "")
        build = builder.build(commit, partial(self._building, what))
        built[:] = [*(each for each in built if each is not known), build]
        done = f"{build.seconds:.0f} s" if build.seconds else "it was built before"
        self.say(f"{what}: {build.problem or done}")
        return build

    def fly(self, wanted: Sequence[Wanted]) -> list[Result]:
        flights = [
            FlightRequest(case, seed, self.build(case.target, commit).required("the commit"))
            for case, commit, seed in wanted
        ]
        if new := [each for each in dict.fromkeys(flights) if each not in self._flown]:
            names = list(dict.fromkeys(each.case.name for each in new))
            self.record.doing = f"flying {len(new)} of {', '.join(names)}"
            self.save()
            self._fly(new)
            # Only a start that fails twice may be the firmware's doing.
            if unstarted := [each for each in new if _did_not_start(self._flown[each])]:
                self.say(f"flying again, after: {self._flown[unstarted[0]].reason}")
                self._fly(unstarted)
            self.record.runs |= {self._flown[each].run_id: each.case.name for each in new}
        return [self._flown[each] for each in flights]

    def _fly(self, flights: Sequence[FlightRequest]) -> None:
        results = self.suite.fly(flights, self.batch)
        self.batch.controls.raise_if_cancelled()
        self._flown |= zip(flights, results, strict=True)

    def series(self, case: Case, commit: str, seeds: Sequence[int]) -> list[Result]:
        return self.fly([(case, commit, seed) for seed in seeds])

    def pairs(
        self, case: Case, old: str, new: str, seeds: Sequence[int], others: Sequence[int] = ()
    ) -> tuple[list[Result], list[Result]]:
        """Both sides in turn, so that a change in the machine's load meets both alike."""
        both = zip(seeds, others or seeds, strict=True)
        flown = self.fly([each for a, b in both for each in ((case, old, a), (case, new, b))])
        return flown[::2], flown[1::2]
