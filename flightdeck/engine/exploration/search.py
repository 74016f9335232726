"""The search on one vehicle's firmware: flies a round of trials on both sides, and keeps what came near."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from attrs import evolve

from flightdeck.engine.errors import InputError, refuse_unknown
from flightdeck.engine.exploration import corpus
from flightdeck.engine.exploration.aiming import tracing
from flightdeck.engine.exploration.aiming.changes import CodeChange, Sources, same_lines
from flightdeck.engine.exploration.aiming.levers import Levers
from flightdeck.engine.exploration.aiming.software import hints_of_software
from flightdeck.engine.exploration.builds import Builds
from flightdeck.engine.exploration.drawing import Drawing, Drawn
from flightdeck.engine.exploration.generating.repertoire import Repertoire
from flightdeck.engine.exploration.judging.differences import Pair
from flightdeck.engine.exploration.judging.flown import TrialFlight
from flightdeck.engine.exploration.judging.troubles import before_the_final_hold
from flightdeck.engine.exploration.lessons import learn, note_outcome
from flightdeck.engine.exploration.pieces import Piece, Range
from flightdeck.engine.exploration.record import Kept, SearchState
from flightdeck.engine.exploration.session import ExplorationSession
from flightdeck.engine.exploration.trial import Trial
from flightdeck.engine.files import write_atomically
from flightdeck.engine.firmware.models import Model, frames_of
from flightdeck.engine.formatting import command_line
from flightdeck.engine.messages import msg
from flightdeck.engine.process import cores
from flightdeck.engine.source.coverage import Counts, LineCoverage, LineRange, stretches_of
from flightdeck.engine.source.modes import mode_classes
from flightdeck.engine.spec.formats.paramfile import params_text, read_params
from flightdeck.engine.vehicles.families import FAMILIES

SWITCH_HEADER = "libraries/RC_Channel/RC_Channel.h"
FEW_FILES = 24
"""Of a piece that changes no more, every flight's counts are read whole."""
CLEAR_PARTING = 0.2
"""The share by which a line must run more often on one side, where rounding has changed the flight."""
PARTING = 4.0
"""What it adds to a flight's nearness that the builds took different branches."""


class Traced(NamedTuple):
    """A trial's flights on one piece."""

    piece: Piece
    flight: TrialFlight
    """On the bad side."""
    met: Sequence[CodeChange]
    """The changes that may have acted on it."""
    good: TrialFlight | None = None
    """None if it cannot differ there."""


def _lost_counts(flight: TrialFlight) -> bool:
    """A firmware writes them only as it ends in order."""
    return bool(flight.trouble) or flight.has_rebooted


class Search:
    """One vehicle's part of an exploration."""

    def __init__(self, session: ExplorationSession, target: str, sources: Sources | None) -> None:
        self.session, self.target, self.subject = session, target, session.record.subject
        self.builds, bad = Builds(session, target), self.subject.bad
        source = self.builds.source(bad)
        self.range = Range(self.builds, sources, source.parameters)
        modes, switch_header = FAMILIES[target].mode_classes, ""
        if sources:
            session.working(msg("reading the source of {target}", target=target))
            self.builds.count_in(self.range.changes(self.range.ends).files_to_count())
            modes = mode_classes(sources.repo, bad, target)
            switch_header = sources.repo.read(bad, SWITCH_HEADER)
        self._whole = self.range.piece(self.range.ends)
        models = self._models()
        self.repertoire = Repertoire(FAMILIES[target], models, self._reported(models[0]), source)
        known = session.record.progress
        self.progress = known[target] = known.get(target) or SearchState(
            inherited=self._inherited()
        )
        levers = Levers(self.repertoire, modes, switch_header)
        hints = hints_of_software(self.subject, self.repertoire)
        self.drawing = Drawing(session.record, target, self.range, levers, hints)

    def _models(self) -> list[Model]:
        models = frames_of(self.builds.firmware(self._whole.bad.firmware))
        wanted = self.subject.model
        refuse_unknown(
            filter(None, [wanted]), models, msg("this firmware has no model '{word}'", word="")
        )
        return [models[wanted]] if wanted else list(models.values())

    def _reported(self, model: Model) -> dict[str, float]:
        """The parameters of the usual model. They are kept, so that resuming costs no flight."""
        kept = self.session.folder / f"{self.target}.parm"
        if not kept.exists():
            autopilot = FAMILIES[self.target].autopilot.name
            trial = Trial(model.vehicle, model.name, [{"hold": 1}], autopilot=autopilot)
            (flight,) = self.session.fly_trials([(trial, side := self._whole.bad, 0)])
            if not flight.has_begun and self.subject.compares:  # which the first round will find
                (flight,) = self.session.fly_trials([(trial, side := self._whole.good, 0)])
            if not flight.has_begun:
                remedy = msg(
                    "See why with: {value}",
                    value=command_line("run", "hover", firmware=side.firmware),
                )
                raise InputError(
                    msg("the firmware does not start: {reason}", reason=flight.run.reason), remedy
                )
            write_atomically(kept, params_text(dict(sorted(flight.params.items()))))
        return read_params(kept)

    def _inherited(self) -> list[Trial]:
        if not self.session.batch.resume:
            return []
        names = [change.name for change in self._whole.changes]
        earlier = corpus.inheritance(self.session.settings.runs_dir, self.target, names)
        return [trial for trial in earlier if trial.model in self.repertoire.models]

    def round(self, size: int) -> list[Traced]:
        drawn = self.drawing.draw(size)
        self.progress.trials += len(drawn)
        self.progress.unconfirmed = max(0, self.progress.unconfirmed - len(drawn))
        wanted = [(one.trial, one.piece.bad, 0) for one in drawn]
        flights = self.session.fly_trials(wanted, shares=True)
        counts = self._counts(drawn, flights, is_new=True)
        round_ = [
            Traced(one.piece, flight, self._met(one.piece, None if _lost_counts(flight) else ran))
            for one, flight, ran in zip(drawn, flights, counts, strict=True)
        ]
        twice = [index for index, traced in enumerate(round_) if self._may_differ(traced)]
        wanted = [(drawn[index].trial, drawn[index].piece.good, 0) for index in twice]
        goods = self.session.fly_trials(wanted, shares=True)
        old_counts = self._counts([drawn[index] for index in twice], goods, is_new=False)
        for index, good in zip(twice, goods, strict=True):
            round_[index] = round_[index]._replace(good=good)
        before = dict(zip(twice, old_counts, strict=True))
        for index, (one, traced) in enumerate(zip(drawn, round_, strict=True)):
            self._learn(traced, one.change, before.get(index), counts[index])
        return round_

    def _may_differ(self, traced: Traced) -> bool:
        is_reached = bool(traced.met) or not self.subject.repo
        return self.subject.compares and traced.flight.has_flown and is_reached

    def changes_met_by(self, trial: Trial, piece: Piece) -> list[str]:
        """Empty where nothing counts."""
        if not piece.tracer:
            return []
        (flight,) = self.session.fly_trials([(trial, piece.bad, 0)], shares=True)
        ran = piece.tracer.take(flight.run, {change.path for change in piece.changes})
        return [
            change.name
            for change in piece.changes
            if ran and tracing.entered(change.new, ran) and piece.tracer.meets(change, ran)
        ]

    def decides_otherwise(self, pair: Pair, piece: Piece) -> bool:
        """Whether the sides do different things on this flight, and not the same in another arithmetic."""
        if not (piece.tracer and piece.old_tracer):
            return False
        good, bad = pair
        files = {change.path for change in piece.changes}
        before, after = piece.old_tracer.take(good.run, files), piece.tracer.take(bad.run, files)
        return any(
            tracing.builds_part(change, before or {}, after or {}, by=CLEAR_PARTING)
            or tracing.ran_an_effect_of_its_own(change, before or {}, after or {})
            for change in piece.changes
        )

    def _met(self, piece: Piece, ran: Counts | None) -> list[CodeChange]:
        tracer = piece.tracer
        return [
            change
            for change in piece.changes
            if not tracer or ran is None or change.path not in ran or tracer.meets(change, ran)
        ]

    def _counts(
        self, drawn: Sequence[Drawn], flights: Sequence[TrialFlight], *, is_new: bool
    ) -> list[Counts | None]:
        """A file that is missing from them was not read."""
        tracers = [one.piece.tracer if is_new else one.piece.old_tracer for one in drawn]

        counted = set(self.builds.counted)

        def take(tracer: tracing.Tracer | None, one: Drawn, flight: TrialFlight) -> Counts | None:
            files = {change.path for change in one.piece.changes}
            if len(files) > FEW_FILES or not is_new:
                files = {one.change.path} if one.change else set()
            if one.change and is_new:
                files |= {site.function.path for site in one.change.hints.sites}
            ran = tracer.take(flight.run, files) if tracer else None
            return None if ran is None else {path: {} for path in files & counted} | ran

        with ThreadPoolExecutor(cores()) as pool:
            return list(pool.map(take, tracers, drawn, flights))

    def _learn(
        self, traced: Traced, aimed_at: CodeChange | None, before: Counts | None, ran: Counts | None
    ) -> None:
        progress, flight = self.progress, traced.flight
        if not flight.trial.rule:
            learn(flight, progress.strikes)
        elif flight.is_judged:
            progress.rules[flight.trial.rule] = progress.rules.get(flight.trial.rule, 0) + 1
        progress.grounded += not flight.has_flown
        news = flight.novelties.difference(progress.seen)
        progress.seen += sorted(news)
        kept, is_wanted = Kept(flight.trial), bool(news)
        if aimed_at and ran is not None:
            got_there = aimed_at in traced.met
            note_outcome(flight.trial, got_there, progress.outcomes.setdefault(aimed_at.name, {}))
            kept, is_further = self._approach(traced, aimed_at, before or {}, ran)
            is_wanted = is_further or (got_there and (is_wanted or len(flight.trial.steps) < 5))
        if is_wanted and flight.has_begun and not (flight.trouble or flight.trial.rule):
            steps = before_the_final_hold(flight.trial.steps)
            corpus.keep(progress.corpus, evolve(kept, trial=evolve(flight.trial, steps=steps)))

    def _approach(
        self, traced: Traced, aimed_at: CodeChange, before: Counts, ran: Counts
    ) -> tuple[Kept, bool]:
        """Notes how near it came to each change of its piece. True if it got further than any before."""
        tracer, nearness, is_further = traced.piece.tracer, dict[str, float](), False
        assert tracer
        for change in traced.piece.changes:
            approach = self.progress.approach(change.key)
            is_counted = change.new.function and change.path in self.builds.counted
            approach.is_built = not is_counted or bool(tracer.built(change))
            if not (change is aimed_at or tracing.entered(change.new, ran)):
                continue
            is_compared = change.path in before and bool(traced.good and traced.good.has_flown)
            parted = is_compared and tracing.builds_part(change, before, ran)
            approach.entered += tracing.entered(change.new, ran)
            approach.ran += tracing.ran_its_lines(change.new, ran) or tracing.ran_its_lines(
                change.old, before
            )
            approach.parted += parted
            taken = {
                *tracing.branches_taken(change.new, ran, "+"),
                *tracing.branches_taken(change.old, before, "-"),
            }
            score = tracing.nearness(change, ran) + PARTING * parted
            is_further |= score > approach.nearest or not taken.issubset(approach.branches)
            approach.branches = sorted(taken.union(approach.branches))
            if score > approach.nearest:
                obstacles = tracing.stopped_by(change, ran)
                approach.nearest = score
                approach.stopped_by = str(obstacles[0].gate) if obstacles else ""
            nearness |= {change.name: score} if score else {}
            self._note_lines(change, ran)
        stopped_by = [obstacle.name for obstacle in tracing.stopped_by(aimed_at, ran)]
        passed = tracing.passed(aimed_at, ran)
        return Kept(traced.flight.trial, nearness, passed, stopped_by), is_further

    def _note_lines(self, change: CodeChange, ran: Counts) -> None:
        """By their numbers at the end of the range."""
        final = (
            self._whole.changes[0].new.codebase.files.get(change.path)
            if self._whole.changes
            else None
        )
        if change.new.function and final:
            numbers = same_lines(change.new.function.file, final)
            lines = change.new.lines.intersection(ran.get(change.path, ()), numbers)
            reached = self.progress.reached
            reached[change.path] = sorted(
                {*reached.get(change.path, ()), *map(numbers.__getitem__, lines)}
            )

    def coverage(self) -> LineCoverage | None:
        if not self._whole.tracer:
            return None
        stretches = list(self._stretches(self._whole.tracer))
        return LineCoverage(self.target, stretches, self.progress.trials, [])

    def _stretches(self, tracer: tracing.Tracer) -> Iterator[LineRange]:
        changed: dict[str, set[int]] = {}
        for change in self._whole.changes:
            if change.new.function:
                changed.setdefault(change.path, set()).update(change.new.lines)
        for path, lines in changed.items():
            text = "\n".join(self._whole.changes[0].new.codebase.files[path].text[1:])
            built = tracer.gcov.built.get(path, set())
            yield from stretches_of(path, lines, text, built, {"": self.progress.reached})
