"""An investigation under way: its builds, its flights and its bisections."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from flightdeck.engine.evidence.result import Result
from flightdeck.engine.execution.batch import Batch
from flightdeck.engine.firmware.building import Build, Builder
from flightdeck.engine.firmware.git import Commit, Repo
from flightdeck.engine.investigation.cases import Case, FlightRequest, Suite
from flightdeck.engine.investigation.record import Investigation
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import FAILED_STARTS, Verdict
from flightdeck.engine.settings import Settings
from flightdeck.engine.studies.bisection import Bisection, probe_in_words
from flightdeck.engine.studies.probing import Fly, Prober
from flightdeck.engine.studies.session import Session
from flightdeck.engine.studies.symptoms import CommitSide, Culprit, Probe, Symptom


class InvestigationSession(Session[Investigation]):
    """Remembers each build and each flight, so that none is made twice."""

    def __init__(
        self, record: Investigation, suite: Suite, settings: Settings, batch: Batch
    ) -> None:
        super().__init__(record, settings, batch)
        self.suite, self.repo = suite, Repo(Path(record.request.repo))
        self._builders: dict[tuple[str, bool], Builder] = {}
        self._flown: dict[FlightRequest, Result] = {}
        self.earlier: list[Build] = []
        """The builds of this investigation before it was interrupted."""
        self.is_kept = True
        """False where only a part of an investigation is wanted, which leaves no record."""

    def save(self) -> None:
        if self.is_kept:
            super().save()

    def case(self, name: str) -> Case:
        return next(case for case in self.suite.cases if case.name == name)

    def builder(self, target: str, coverage: bool = False) -> Builder:
        if (target, coverage) not in self._builders:
            builder = Builder(self.repo, target, self.settings, coverage=coverage)
            self._builders[target, coverage] = builder
        return self._builders[target, coverage]

    def differing(self, *commits: str) -> list[Case]:
        """The cases whose firmware is not the same at all these commits."""
        keys = {target: {*map(self.builder(target).key, commits)} for target in self.suite.targets}
        return [case for case in self.suite.cases if len(keys[case.target]) > 1]

    def build(self, target: str, commit: str, coverage: bool = False) -> Build:
        """An unbuildable commit is remembered here only, as its cause may be the machine's."""
        builder, built = self.builder(target, coverage), self.record.built
        key = builder.key(commit)
        known = next((build for build in (*built, *self.earlier) if build.key == key), None)
        if known and (known.path is None or Path(known.path).is_dir()):
            if known not in built:
                built.append(known)
            return known
        build = self.build_with(builder, commit, for_coverage=coverage)
        built[:] = [*(other for other in built if other is not known), build]
        self.save()
        return build

    def fly_cases(self, wanted: Sequence[tuple[Case, str, int]]) -> list[Result]:
        """Each on a commit and a seed."""
        flights = [
            FlightRequest(case, seed, self.build(case.target, commit).required(msg("the commit")))
            for case, commit, seed in wanted
        ]
        if new := [flight for flight in dict.fromkeys(flights) if flight not in self._flown]:
            names = list(dict.fromkeys(flight.case.name for flight in new))
            self.record.doing = msg(
                "flying {count} of {names}", count=len(new), names=", ".join(names)
            )
            self.save()
            self._fly_anew(new)
            # Only a start that fails twice may be the firmware's doing.
            if unstarted := [flight for flight in new if _did_not_start(self._flown[flight])]:
                self.say(
                    msg("flying again, after: {reason}", reason=self._flown[unstarted[0]].reason)
                )
                self._fly_anew(unstarted)
            self.record.runs |= {self._flown[flight].run_id: flight.case.name for flight in new}
            self.record.flights = len(self.record.runs)
        return [self._flown[flight] for flight in flights]

    def _fly_anew(self, flights: Sequence[FlightRequest]) -> None:
        results = self.suite.fly(flights, self.batch)
        self.batch.controls.raise_if_cancelled()
        self._flown |= zip(flights, results, strict=True)

    def flier(self, case: Case) -> Fly:
        return lambda wanted: self.fly_cases([(case, commit, seed) for commit, seed in wanted])

    def prober(self, symptom: Symptom) -> Prober:
        case, ends = self.case(symptom.case), (self.record.good.id, self.record.bad.id)
        return Prober(symptom, ends, partial(self.build, case.target), self.flier(case))

    def bisect(self, symptom: Symptom) -> None:
        """Adds the symptom to its culprit's blames, and that culprit to the record if it is new."""
        record, prober = self.record, self.prober(symptom)
        builder = self.builder(self.case(symptom.case).target)
        bisection = Bisection(self.repo, builder, prober.side, partial(self._note_probe, symptom))
        found = bisection.culprit(record.good, record.bad)
        found.blames.append(prober.blame(found))
        self.add_culprit(found)

    def add_culprit(self, found: Culprit) -> None:
        """If the record has that one already, it gets the further blames."""
        culprits = self.record.culprits
        if known := next((one for one in culprits if one.candidates == found.candidates), None):
            known.blames += found.blames
            return
        culprits.append(found)
        self.say(
            msg(
                "{short} against its parent: {why}",
                short=found.candidates[-1].short,
                why=found.blames[-1].why,
            )
        )

    def _note_probe(
        self, symptom: Symptom, commit: Commit, side: CommitSide, why: str, left: int
    ) -> None:
        trail = self.record.trail
        is_known = any(probe.commit == commit and probe.side == side for probe in trail)
        trail.append(Probe(symptom.label, commit, side, why, left))
        if not is_known:
            self.say(probe_in_words(commit, side, why, left))


def _did_not_start(run: Result) -> bool:
    return run.verdict == Verdict.ERROR and run.code in FAILED_STARTS
