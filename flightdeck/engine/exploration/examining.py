"""Decides which of a round's flights are findings, by flying them on the good build and again."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from attrs import evolve

from flightdeck.engine.exploration.generating.generator import ordinary
from flightdeck.engine.exploration.judging.differences import (
    Contrast,
    Pair,
    any_contrasts,
    clear_contrasts,
)
from flightdeck.engine.exploration.judging.flown import TrialFlight
from flightdeck.engine.exploration.lessons import learn
from flightdeck.engine.exploration.record import Discovery
from flightdeck.engine.exploration.search import Search, Traced
from flightdeck.engine.exploration.trial import Trial
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Code
from flightdeck.engine.spec.formats.paramfile import read_params
from flightdeck.engine.studies.symptoms import is_inconclusive

SEEDS = 6
"""On which a difference must show, where flights differ by their arithmetic anyway."""
CONFIRMING_FLIGHTS = 4
"""That a round leaves over, so that what it shows can be confirmed."""


class Examiner:
    """Judges trials for one search."""

    def __init__(self, search: Search) -> None:
        self.search, self.session, self.builds = search, search.session, search.builds
        self.progress, self.record = search.progress, search.session.record

    def findings(self, round_: Sequence[Traced]) -> Iterator[Discovery]:
        """Each is confirmed only after the one before has been dealt with, as it may be the same."""
        compares = self.record.subject.compares
        wanted = [
            traced
            for traced in round_
            if compares and traced.may_differ and _has_flown(traced.flight)
        ]
        flown = self.session.fly_trials(
            [(traced.flight.trial, self.builds.good, 0) for traced in wanted]
        )
        goods = {
            id(traced): good for traced, good in zip(wanted, flown, strict=True) if _has_flown(good)
        }
        self.progress.compared += len(goods)
        self.progress.incomparable += len(wanted) - len(goods)
        for traced in round_:
            if good := goods.get(id(traced)):
                finding = self._of_pair(good, traced)
            else:
                finding = self._of_one(traced) if traced in wanted or not compares else None
            if finding:
                yield finding

    def _of_one(self, flown: Traced) -> Discovery | None:
        trial, trouble = flown.flight.trial, flown.flight.trouble
        if not trouble:
            return None
        if twin := self._known_finding(flown, trouble.kind):
            twin.duplicates += 1
            return None
        if self.session.spare < 2:
            self._put_off(trial)
            return None
        if not flown.flight.has_begun and not self._starts(trial):
            return None
        (again,) = self.session.fly_trials([(trial, self.builds.bad, 0)])
        if not again.trouble or again.trouble.kind != trouble.kind:
            return None
        return self._finding(flown, Contrast(trouble.kind, trouble.what), compared=False)

    def _put_off(self, trial: Trial) -> None:
        """Makes a suspect, for which no flights are left, the first that a larger budget flies."""
        self.progress.inherited.insert(0, trial)
        self.progress.unconfirmed += 1

    def _starts(self, trial: Trial) -> bool:
        """Whether its model and device do. Some need a network, and a build may lack a device."""
        bare = evolve(trial, steps=[{"hold": 1}], params={}, record=[])
        (flight,) = self.session.fly_trials([(bare, self.builds.bad, 0)])
        learn(flight, self.progress.strikes)
        return flight.has_begun

    def _of_pair(self, good: TrialFlight, flown: Traced) -> Discovery | None:
        trial, bad = flown.flight.trial, flown.flight
        pair, wording = Pair(good, bad), self.builds.wording
        if not (contrasts := any_contrasts(pair, wording)):
            return None
        if self.session.spare < (0 if trial.model in self.progress.exact else 2):
            self._put_off(trial)
            return None
        is_exact = self.is_exact(trial) and good.run.repeats and self._means_the_same(good, bad)
        if not is_exact and not (contrasts := clear_contrasts([pair], wording)):
            return None
        if twin := self._known_finding(flown, contrasts[0].topic):
            twin.duplicates += 1
            return None
        if self.session.spare < 2:
            self._put_off(trial)
            return None
        if is_exact:
            again = self.pair(trial)
            if (again.good.run.digest, again.bad.run.digest) == (good.run.digest, bad.run.digest):
                return self._finding(flown, contrasts[0], compared=True)
        confirmed = self.across_seeds(pair)
        return self._finding(flown, confirmed[0], compared=True) if confirmed else None

    def pair(self, trial: Trial, seed: int = 0) -> Pair:
        sides = [(trial, self.builds.good, seed), (trial, self.builds.bad, seed)]
        return Pair(*self.session.fly_trials(sides))

    def across_seeds(self, first: Pair) -> list[Contrast]:
        """What shows clearly on every seed. It ends at the first seed that leaves nothing standing."""
        pairs, trial = [first], first.bad.trial
        while both_flew(pairs[-1]) and (standing := clear_contrasts(pairs, self.builds.wording)):
            if len(pairs) == SEEDS:
                return standing
            if self.session.spare < 2:
                self._put_off(trial)
                break
            pairs.append(self.pair(trial, seed=len(pairs)))
        return []

    def is_exact(self, trial: Trial) -> bool:
        """Whether any difference counts on this model."""
        exact, model = self.progress.exact, trial.model
        if model not in exact:
            good, bad = self.pair(ordinary(self.search.repertoire.kind_of(model), model))
            exact[model] = good.run.repeats and good.run.digest == bad.run.digest
            if not exact[model]:
                self.session.say(
                    msg(
                        "ordinary flights of {model} differ, so a finding must show on {seeds} seeds",
                        model=model,
                        seeds=SEEDS,
                    )
                )
        return exact[model]

    @cached_property
    def _rescaled(self) -> set[str]:
        """Parameters whose unit is another in the good build's source."""
        ours = self.search.repertoire.parameters.declared
        theirs = self.builds.source(self.record.subject.good).parameters
        units = {
            declaration.parameter.name: declaration.tags.get("Units") for declaration in theirs
        }
        return {
            key
            for key, declaration in ours.items()
            if units.get(key) not in (None, declaration.tags.get("Units"))
        }

    def _means_the_same(self, good: TrialFlight, bad: TrialFlight) -> bool:
        """A value that is translated to another name and unit is rounded on the way."""
        names = [Path(flight.run.path) / "params.parm" for flight in (good, bad)]
        ours, theirs = (read_params(name).keys() if name.exists() else set() for name in names)
        unlike = (set(ours) ^ set(theirs)) | self._rescaled
        spellings = self.search.repertoire.family.renames.names
        return all(unlike.isdisjoint(spellings(name)) for name in bad.trial.all_params)

    def _known_finding(self, flown: Traced, topic: str) -> Discovery | None:
        """An earlier one whose needs this flight meets, or any where only one function has changed."""
        if flown.flight.trial.rule and topic.startswith("rule "):
            return next(
                (finding for finding in self.record.findings if finding.kind == topic), None
            )
        features, changes = flown.flight.trial.features, self.search.changes
        for finding in (
            finding for finding in self.record.findings if finding.vehicle == self.search.target
        ):
            same_cause = finding.compared and changes and len(changes.all) == 1
            same_way = finding.trial.features <= features and (
                finding.compared or finding.kind == topic
            )
            # A crash is worth a scenario of its own, whatever has been found beside it.
            if (same_cause or same_way) and (finding.kind == topic or not flown.flight.trouble):
                return finding
        return None

    def _finding(self, flown: Traced, difference: Contrast, compared: bool) -> Discovery:
        return Discovery(
            scenario="",
            vehicle=self.search.target,
            kind=difference.topic,
            summary=difference.sentence,
            trial=flown.flight.trial,
            found_at=self.record.flights,
            compared=compared,
            clear=difference.size >= 1,
            functions=flown.functions or [],
            firmware_words=flown.flight.firmware_words,
        )


def both_flew(pair: Pair) -> bool:
    return all(map(_has_flown, pair))


def _has_flown(flight: TrialFlight) -> bool:
    if (
        flight.trial.device and flight.run.code == Code.PROCESS_FAILED
    ):  # this build lacks the device
        return False
    return bool(flight.trouble) or not is_inconclusive(flight.run)
