"""Decides which of a round's flights are findings, by holding them against the good side and flying them again."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from attrs import evolve

from flightdeck.engine.exploration.blaming import culprit_of
from flightdeck.engine.exploration.generating.generator import ordinary
from flightdeck.engine.exploration.judging.differences import (
    Contrast,
    Pair,
    any_contrasts,
    clear_contrasts,
)
from flightdeck.engine.exploration.lessons import learn
from flightdeck.engine.exploration.pieces import Piece
from flightdeck.engine.exploration.record import Discovery, Shift
from flightdeck.engine.exploration.search import Search, Traced
from flightdeck.engine.exploration.trial import Trial
from flightdeck.engine.messages import msg

SEEDS = 6
"""On which a difference must show, where flights differ by their arithmetic anyway."""
CONFIRMING_FLIGHTS = 4
"""That a round leaves over, so that what it shows can be confirmed."""
MOST_FLOWN_AGAIN = 3
"""Other changes at which a trial is aimed, once the piece on which it differed has been cut."""


class Suspect(NamedTuple):
    """A finding that has been confirmed, and has yet to be blamed, shrunk and saved."""

    finding: Discovery
    traced: Traced


class Examiner:
    """Judges trials for one search."""

    def __init__(self, search: Search) -> None:
        self.search, self.session, self.range = search, search.session, search.range
        self.progress, self.record = search.progress, search.session.record

    def suspects(self, round_: Sequence[Traced]) -> Iterator[Suspect]:
        """Each is confirmed only after the one before has been dealt with, as it may be the same."""
        goods = [traced.good for traced in round_ if traced.good]
        self.progress.compared += sum(good.has_flown for good in goods)
        self.progress.incomparable += sum(not good.has_flown for good in goods)
        for traced in round_:
            suspect = None
            if traced.good and traced.good.has_flown:
                suspect = self._of_pair(Pair(traced.good, traced.flight), traced)
            elif traced.good or not self.record.subject.compares:
                suspect = self._of_one(traced)
            if suspect:
                yield suspect

    def _of_one(self, traced: Traced) -> Suspect | None:
        trial, trouble = traced.flight.trial, traced.flight.trouble
        if not trouble or self._is_known(traced, trouble.kind):
            return None
        if self.session.spare < 2:
            self._put_off(trial)
            return None
        if not traced.flight.has_begun and not self._starts(trial, traced.piece):
            return None
        (again,) = self.session.fly_trials([(trial, traced.piece.bad, 0)])
        if not again.trouble or again.trouble.kind != trouble.kind:
            return None
        contrast = Contrast(trouble.kind, trouble.what)
        return Suspect(self._finding(traced, contrast, compared=False), traced)

    def _put_off(self, trial: Trial) -> None:
        """Makes a suspect the first that the next round flies, or a larger budget."""
        self.progress.inherited.insert(0, trial)
        self.progress.unconfirmed += 1

    def fly_again_elsewhere(self, traced: Traced) -> None:
        """For a trial that differed on a piece which has been cut since: at the changes that are still open."""
        trial, met = traced.flight.trial, {change.name for change in traced.met}
        names: dict[Piece, str] = {}
        for piece in self.range.pieces:
            for change in piece.open_changes:
                if change.name in met and not piece.findings:
                    names[piece] = trial.aim if names.get(piece) == trial.aim else change.key
        ranked = sorted(names.values(), key=lambda name: name != trial.aim)
        for name in reversed(ranked[:MOST_FLOWN_AGAIN]):
            self._put_off(evolve(trial, aim=name))

    def _starts(self, trial: Trial, piece: Piece) -> bool:
        """Whether its model and device do. Some need a network, and a build may lack a device."""
        bare = evolve(trial, steps=[{"hold": 1}], params={}, record=[])
        (flight,) = self.session.fly_trials([(bare, piece.bad, 0)])
        learn(flight, self.progress.strikes)
        return flight.has_begun

    def _of_pair(self, pair: Pair, traced: Traced) -> Suspect | None:
        trial, piece = pair.bad.trial, traced.piece
        if not (contrasts := any_contrasts(pair, piece.wording)):
            return None
        if self.session.spare < (0 if _key(piece, trial.model) in self.progress.exact else 2):
            self._put_off(trial)
            return None
        is_exact = piece in self.range.pieces and self.is_exact(piece, trial.model)
        if piece not in self.range.pieces:
            self.fly_again_elsewhere(traced)
            return None
        is_exact = is_exact and pair.good.run.repeats and self._means_the_same(pair)
        if not is_exact and not (contrasts := clear_contrasts([pair], piece.wording)):
            return None
        if self._is_known(traced, contrasts[0].topic):
            return None
        if self.session.spare < 2:
            self._put_off(trial)
            return None
        if is_exact:
            again = self.pair(trial, piece)
            if [flight.run.digest for flight in again] == [flight.run.digest for flight in pair]:
                finding = self._finding(traced, contrasts[0], compared=True)
                return Suspect(evolve(finding, exact=True), traced)
        confirmed = self.across_seeds(pair, piece)
        return (
            Suspect(self._finding(traced, confirmed[0], compared=True), traced)
            if confirmed
            else None
        )

    def pair(self, trial: Trial, piece: Piece, seed: int = 0, *, shares: bool = False) -> Pair:
        sides = [(trial, piece.good, seed), (trial, piece.bad, seed)]
        return Pair(*self.session.fly_trials(sides, shares=shares))

    def across_seeds(self, first: Pair, piece: Piece) -> list[Contrast]:
        """What shows clearly on every seed. It ends at the first seed that leaves nothing standing."""
        pairs, trial = [first], first.bad.trial
        while pairs[-1].has_flown and (standing := clear_contrasts(pairs, piece.wording)):
            if len(pairs) == SEEDS:
                return standing
            if self.session.spare < 2:
                self._put_off(trial)
                break
            pairs.append(self.pair(trial, piece, seed=len(pairs)))
        return []

    def is_exact(self, piece: Piece, model: str) -> bool:
        """Whether any difference counts on this model. If its ordinary flights differ, the piece is cut."""
        if any(not finding.clear for finding in piece.findings):
            return False
        for shift in self.record.shifts:
            if shift.cut == list(piece.ends):
                return shift.decides and not piece.findings
        exact, key = self.progress.exact, _key(piece, model)
        if key not in exact:
            pair = self.pair(ordinary(self.search.repertoire.kind_of(model), model), piece)
            exact[key] = pair.good.run.repeats and not any_contrasts(pair, piece.wording)
            if not exact[key]:
                self._note_shift(piece, pair)
        return exact[key]

    def distrust(self, finding: Discovery) -> None:
        """After a difference that only the counting made, a slight one is no longer taken up there."""
        ends = (finding.cut[0], finding.cut[1]) if finding.cut else self.range.ends
        self.progress.exact[_key(self.range.piece(ends), finding.trial.model)] = False

    def _note_shift(self, piece: Piece, pair: Pair) -> None:
        trial = pair.bad.trial
        if not (self.record.subject.repo and pair.good.run.repeats and pair.has_flown):
            self.session.say(
                msg(
                    "ordinary flights of {model} differ, so a finding must show on {seeds} seeds",
                    model=trial.model,
                    seeds=SEEDS,
                )
            )
            return
        names = self.search.changes_met_by(trial, piece)
        met = [change for change in piece.changes if change.name in names]
        culprit = culprit_of(self.search.builds, piece, pair, met)
        own = self.range.piece(ends := self.range.cut_around(culprit))
        if any(shift.cut == list(ends) for shift in self.record.shifts):
            return
        own_pair = pair if own is piece and not own.tracer else self.pair(trial, own)
        decides = self.search.decides_otherwise(own_pair, own)
        self.record.shifts.append(Shift(culprit.candidates, list(ends), trial.model, decides))
        self.session.say(msg("{who} changes ordinary flights", who=culprit.who))
        if decides or clear_contrasts(
            [own_pair], own.wording
        ):  # it is a finding as well, or may be
            for change in own.changes[:1]:
                self._put_off(evolve(trial, aim=change.key))

    def cut_at_shifts(self) -> None:
        """Until every piece that has something to look for keeps the digest of the usual model, or is one commit."""
        model, checked = next(iter(self.search.repertoire.models)), set[Piece]()
        while self.session.left >= 2 * CONFIRMING_FLIGHTS and (
            due := [
                piece for piece in self.range.pieces if piece.open_changes and piece not in checked
            ]
        ):
            checked.add(due[0])
            if self.range.can_build(due[0]):
                self.is_exact(due[0], model)

    @cached_property
    def _rescaled(self) -> set[str]:
        """Parameters whose unit is another in the good build's source."""
        ours = self.search.repertoire.parameters.declared
        theirs = self.search.builds.source(self.record.subject.good).parameters
        units = {
            declaration.parameter.name: declaration.tags.get("Units") for declaration in theirs
        }
        return {
            key
            for key, declaration in ours.items()
            if units.get(key) not in (None, declaration.tags.get("Units"))
        }

    def _means_the_same(self, pair: Pair) -> bool:
        """A value that is translated to another name and unit is rounded on the way."""
        unlike = (pair.good.params.keys() ^ pair.bad.params.keys()) | self._rescaled
        spellings = self.search.repertoire.family.renames.names
        return all(unlike.isdisjoint(spellings(name)) for name in pair.bad.trial.all_params)

    def _is_known(self, traced: Traced, topic: str) -> bool:
        """Whether an earlier finding explains it, which then counts it."""
        if twin := self._twin_of(traced, topic):
            twin.duplicates += 1
        return bool(twin)

    def _twin_of(self, traced: Traced, topic: str) -> Discovery | None:
        flight, findings = traced.flight, self.record.findings
        if flight.trial.rule and topic.startswith("rule "):
            return next((finding for finding in findings if finding.kind == topic), None)
        for finding in filter(None, map(traced.piece.finding_for, traced.met)):
            if finding.clear:
                return finding
        for finding in findings:
            # With a commit, the functions that it runs tell what a finding stands for.
            is_here = finding.vehicle == self.search.target and (
                not finding.cut
                or (finding in traced.piece.findings and finding.clear and not finding.functions)
            )
            # A crash is worth a scenario of its own, whatever has been found beside it.
            is_alike = finding.kind == topic or (finding.compared and not flight.trouble)
            if is_here and is_alike and finding.trial.features <= flight.trial.features:
                return finding
        return None

    def _finding(self, traced: Traced, difference: Contrast, compared: bool) -> Discovery:
        flight = traced.flight
        return Discovery(
            scenario="",
            vehicle=self.search.target,
            kind=difference.topic,
            summary=difference.sentence,
            trial=flight.trial,
            found_at=self.record.flights,
            compared=compared,
            clear=difference.size >= 1,
            firmware_words=flight.firmware_words,
        )


def _key(piece: Piece, model: str) -> str:
    return f"{model} {piece.ends[0][:10]}..{piece.ends[1][:10]}"
