"""Decides which of a round's flights are findings, by flying them on the good build and again."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from attrs import evolve

from flightdeck.engine.investigation.detection.oracle import is_inconclusive
from flightdeck.engine.investigation.exploration.generating.generator import ordinary
from flightdeck.engine.investigation.exploration.judging.behaviour import Behaviour
from flightdeck.engine.investigation.exploration.judging.differences import (
    Difference,
    beyond_rounding,
    differences,
    on_every_seed,
)
from flightdeck.engine.investigation.exploration.lessons import learn
from flightdeck.engine.investigation.exploration.record import Finding
from flightdeck.engine.investigation.exploration.search import Flown, Search
from flightdeck.engine.investigation.exploration.trial import Trial
from flightdeck.engine.spec.formats.paramfile import read_params

SEEDS = 6
"""On which a difference must show, where flights differ by their arithmetic anyway."""
CONFIRMING_FLIGHTS = 4
"""That a round leaves over, so that what it shows can be confirmed."""


class Examiner:
    """Judges trials for one search."""

    def __init__(self, search: Search) -> None:
        self.search, self.session, self.builds = search, search.session, search.builds
        self.progress, self.record = search.progress, search.session.record

    def findings(self, round_: Sequence[Flown]) -> Iterator[Finding]:
        """Each is confirmed only after the one before has been dealt with, as it may be the same."""
        compares = self.record.subject.compares
        wanted = [
            each for each in round_ if compares and each.may_differ and _has_flown(each.flight)
        ]
        flown = self.session.fly([(each.flight.trial, self.builds.good, 0) for each in wanted])
        goods = {
            id(each): good for each, good in zip(wanted, flown, strict=True) if _has_flown(good)
        }
        self.progress.compared += len(goods)
        self.progress.incomparable += len(wanted) - len(goods)
        for each in round_:
            if good := goods.get(id(each)):
                finding = self._of_pair(good, each)
            else:
                finding = self._of_one(each) if each in wanted or not compares else None
            if finding:
                yield finding

    def _of_one(self, flown: Flown) -> Finding | None:
        trial, trouble = flown.flight.trial, flown.flight.trouble
        if not trouble or self._is_known(flown, trouble.kind) or self._puts_off(trial, 2):
            return None
        if not flown.flight.has_begun and not self._starts(trial):
            return None
        (again,) = self.session.fly([(trial, self.builds.bad, 0)])
        if not again.trouble or again.trouble.kind != trouble.kind:
            return None
        return self._finding(flown, Difference("", trouble.kind, trouble.what), compared=False)

    def _puts_off(self, trial: Trial, flights: int) -> bool:
        """If the budget lacks these flights, the suspect is the first that a larger one flies."""
        if lacks := self.session.spare < flights:
            self.progress.inherited.insert(0, trial)
            self.progress.unconfirmed += 1
        return lacks

    def _starts(self, trial: Trial) -> bool:
        """Whether its model and device do. Some need a network, and a build may lack a device."""
        bare = evolve(trial, steps=[{"hold": 1}], params={}, record=[])
        (flight,) = self.session.fly([(bare, self.builds.bad, 0)])
        learn(flight, self.progress.strikes)
        return flight.has_begun

    def _of_pair(self, good: Behaviour, flown: Flown) -> Finding | None:
        trial, bad = flown.flight.trial, flown.flight
        if not (found := differences(good, bad, self.builds.wording)):
            return None
        if self._puts_off(trial, 0 if trial.model in self.progress.exact else 2):
            return None
        is_exact = self.is_exact(trial) and good.run.repeats and self._means_the_same(good, bad)
        if not (found := found if is_exact else beyond_rounding(found)):
            return None
        if self._is_known(flown, found[0].topic) or self._puts_off(trial, 2):
            return None
        if is_exact:
            again = self.pair(trial)
            if [each.run.digest for each in again] == [good.run.digest, bad.run.digest]:
                return self._finding(flown, found[0], compared=True)
        confirmed = self.across_seeds(trial, beyond_rounding(found))
        return self._finding(flown, confirmed[0], compared=True) if confirmed else None

    def pair(self, trial: Trial, seed: int = 0) -> list[Behaviour]:
        return self.session.fly([(trial, self.builds.good, seed), (trial, self.builds.bad, seed)])

    def differences(self, trial: Trial, seed: int = 0) -> list[Difference]:
        good, bad = self.pair(trial, seed)
        both_flew = _has_flown(good) and _has_flown(bad)
        return differences(good, bad, self.builds.wording) if both_flew else []

    def across_seeds(self, trial: Trial, first: Sequence[Difference]) -> list[Difference]:
        """It ends at the first seed that leaves none standing."""
        seeds, standing = [first], list(first)
        for seed in range(1, SEEDS):
            if not standing or self._puts_off(trial, 2):
                return []
            seeds.append(beyond_rounding(self.differences(trial, seed)))
            standing = on_every_seed(seeds)
        return standing

    def is_exact(self, trial: Trial) -> bool:
        """Whether any difference counts on this model."""
        exact, model = self.progress.exact, trial.model
        if model not in exact:
            good, bad = self.pair(ordinary(self.search.repertoire.kind_of(model), model))
            exact[model] = good.run.repeats and good.run.digest == bad.run.digest
            if not exact[model]:
                self.session.say(
                    f"ordinary flights of {model} differ, so a finding must show on {SEEDS} seeds"
                )
        return exact[model]

    @cached_property
    def _rescaled(self) -> set[str]:
        """Parameters whose unit is another in the good build's source."""
        ours = self.search.repertoire.parameters.declared
        theirs = self.builds.source(self.record.subject.good).parameters
        units = {each.parameter.name: each.tags.get("Units") for each in theirs}
        return {n for n, each in ours.items() if units.get(n) not in (None, each.tags.get("Units"))}

    def _means_the_same(self, good: Behaviour, bad: Behaviour) -> bool:
        """A value that is translated to another name and unit is rounded on the way."""
        names = [Path(each.run.path) / "params.parm" for each in (good, bad)]
        ours, theirs = (read_params(each).keys() if each.exists() else set() for each in names)
        unlike = (set(ours) ^ set(theirs)) | self._rescaled
        spellings = self.search.repertoire.family.renames.names
        return all(unlike.isdisjoint(spellings(name)) for name in bad.trial.all_params)

    def _is_known(self, flown: Flown, topic: str) -> bool:
        """Whether it does all that an earlier finding needs, or runs the one function that changed."""
        features, changes = flown.flight.trial.features, self.search.changes
        for each in (each for each in self.record.findings if each.vehicle == self.search.target):
            same_cause = each.compared and changes and len(changes.all) == 1
            same_way = each.trial.features <= features and (each.compared or each.kind == topic)
            # A crash is worth a scenario of its own, whatever has been found beside it.
            if (same_cause or same_way) and (each.kind == topic or not flown.flight.trouble):
                each.duplicates += 1
                return True
        return False

    def _finding(self, flown: Flown, difference: Difference, compared: bool) -> Finding:
        return Finding(
            scenario="",
            vehicle=self.search.target,
            kind=difference.topic,
            summary=difference.sentence,
            trial=flown.flight.trial,
            found_at=self.record.flights,
            compared=compared,
            clear=difference.size >= 1,
            functions=flown.functions or [],
        )


def _has_flown(flight: Behaviour) -> bool:
    if flight.trial.device and flight.run.code == "process_failed":  # this build lacks the device
        return False
    return bool(flight.trouble) or not is_inconclusive(flight.run)
