"""Chooses which change to fly at next, and draws the trials for it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from random import Random
from typing import NamedTuple

from attrs import evolve

from flightdeck.engine.exploration import corpus
from flightdeck.engine.exploration.aiming.changes import CodeChange
from flightdeck.engine.exploration.aiming.hints import Hints
from flightdeck.engine.exploration.aiming.levers import Levers
from flightdeck.engine.exploration.aiming.routes import Routes
from flightdeck.engine.exploration.aiming.weights import Aiming
from flightdeck.engine.exploration.generating.aim import Aim
from flightdeck.engine.exploration.generating.generator import (
    Generator,
    can_follow,
    choose_model,
    ordinary,
)
from flightdeck.engine.exploration.generating.recipe import Recipe
from flightdeck.engine.exploration.judging.troubles import with_final_hold
from flightdeck.engine.exploration.lessons import favours
from flightdeck.engine.exploration.pieces import Piece, Range
from flightdeck.engine.exploration.record import Approach, Exploration, Kept
from flightdeck.engine.exploration.rules.rules import rules_for
from flightdeck.engine.exploration.trial import Trial

VARIED = 0.5
"""The share of trials that vary a kept one."""
TOLD_TO_STAY = 0.4
RULE_EVERY = 2
"""Of one build, every other trial tests a rule."""
GROUP = 4
"""Trials in a row for one change and from one parent, so that they share their beginning."""
MANY_CHANGES = 40
"""With more than these, each gets one trial at a time."""


class Drawn(NamedTuple):
    """A trial, and where it is to be flown."""

    trial: Trial
    piece: Piece
    change: CodeChange | None = None


class Drawing:
    """For one vehicle. What it draws follows from the seed and the record."""

    def __init__(
        self, record: Exploration, target: str, range_: Range, levers: Levers, hints: Hints | None
    ) -> None:
        """`hints` stand for all that differs, where there is no diff of the firmware."""
        self.record, self.subject, self.target, self.range = record, record.subject, target, range_
        self.progress, self.repertoire = record.progress[target], levers.repertoire
        aiming = Aiming(levers)
        self._usual_aim = aiming.aim(hints) if hints else Aim()
        self._aim_at = cache(lambda change: aiming.aim(change.hints))
        self._routes = cache(lambda change: Routes(change, levers))
        self._in_order = cache(lambda change: self._routes(change).in_order())
        vehicles = {model.vehicle for model in self.repertoire.models.values()}
        has_rules = not (self.subject.compares or self.subject.repo or target == "trainer")
        self._rules = (
            rules_for(self.repertoire.family.autopilot.name, vehicles) if has_rules else []
        )

    def wants(self) -> dict[tuple[Piece, CodeChange | None], float]:
        """How much each open change deserves the next flights. Empty once all have their findings."""
        if not self.subject.repo:
            return {(self.range.pieces[0], None): 1.0}
        return {
            (piece, change): self._want(piece, change)
            for piece in self.range.pieces
            for change in piece.open_changes
        }

    def _want(self, piece: Piece, change: CodeChange) -> float:
        """All get about the same number of flights, and more where those promise more."""
        here = self.progress.approaches.get(change.key, Approach())
        everywhere = [
            search.approaches.get(change.key, Approach())
            for search in self.record.progress.values()
        ]
        worth = 1.0
        if not here.is_built or change.only_renames_locals:
            worth = 0.003
        elif not (change.new.places or change.old.places) and len(piece.changes) > 1:
            worth = 0.02  # such as a declaration, whose function has changed too
        elif here.aimed > 12 and not here.entered and any(other.entered for other in everywhere):
            worth = 0.1
        elif not self.repertoire.family.built_by_default and sum(
            change.key in search.approaches for search in self.record.progress.values()
        ) > (change.key in self.progress.approaches):
            worth = 0.1  # it is a Rover, and a usual vehicle has this change too
        elif here.parted:
            worth = 2.0
        elif here.ran > 15:
            worth = 0.4
        if piece.findings or any(shift.cut == list(piece.ends) for shift in self.record.shifts):
            worth = min(worth, 0.3)
        tried = (here.aimed + sum(other.aimed for other in everywhere)) / 2
        return worth / (1 + tried / 8) ** 2

    def draw(self, size: int) -> list[Drawn]:
        """Fewer, if nothing is left to look for."""
        drawn: list[Drawn] = []
        while len(drawn) < size and (wants := self.wants()):
            number = self.progress.trials + len(drawn)
            rng = Random(f"{self.subject.seed} {self.target} {number}")
            waiting = self.progress.inherited[:1]
            named = [key for key in wants if waiting and key[1] and key[1].key == waiting[0].aim]
            piece, change = named[0] if named else rng.choices(list(wants), list(wants.values()))[0]
            if not self.range.can_build(piece):
                continue
            if waiting:
                trials = [self.progress.inherited.pop(0)]
            elif not number:
                model = next(iter(self.repertoire.models))
                trials = [ordinary(self.repertoire.kind_of(model), model)]
            elif self._rules and number % RULE_EVERY:
                trials = [self._of_a_rule(number, rng)]
            else:
                is_grouped = len(wants) <= MANY_CHANGES and not self._rules
                trials = self._group(
                    change, min(size - len(drawn), GROUP if is_grouped else 1), rng
                )
            if change:
                self.progress.approach(change.key).aimed += len(trials)
            drawn += [
                Drawn(evolve(trial, aim=change.key if change else ""), piece, change)
                for trial in trials
            ]
        return drawn

    def _group(self, change: CodeChange | None, size: int, rng: Random) -> list[Trial]:
        aim, strikes, alone = self._usual_aim, self.progress.strikes, not self.subject.compares
        ordered: Sequence[Recipe] = []
        if change:
            favour = favours(self.progress.outcomes.get(change.name, {}))
            aim, approach = (
                evolve(self._aim_at(change), favour=favour),
                self.progress.approach(change.key),
            )
            ordered = self._in_order(change)[approach.in_order :][:size]
            approach.in_order += len(ordered)
        parent = None
        if not ordered and rng.random() < VARIED:
            is_traced = any(kept.nearness for kept in self.progress.corpus)
            parent = corpus.parent_among(
                self.progress.corpus, change.name if change and is_traced else "", rng
            )
        trials: list[Trial] = []
        is_bare = bool(ordered) or rng.random() < 0.4
        usual_model = choose_model(self.repertoire, aim, Recipe(), strikes, rng)
        if is_bare and change and aim[f"model:{usual_model}"] < 0.5:
            usual_model = next(iter(self.repertoire.models))
        for index in range(size):
            recipe = ordered[index] if ordered[index:] else self._recipe(change, parent, rng)
            model = parent.trial.model if parent else usual_model
            if recipe and not (parent or can_follow(self.repertoire, model, recipe)):
                model = choose_model(self.repertoire, aim, recipe, strikes, rng)
            generator = Generator(self.repertoire, model, aim, strikes, rng, alone)
            if parent:
                trial = generator.varied(parent.trial, recipe)
            elif recipe and (ordered[index:] or is_bare):
                trial = generator.bare(recipe)
            else:
                trial = generator.new(recipe)
            if alone and rng.random() < TOLD_TO_STAY:
                trial = with_final_hold(trial, generator.kind)
            trials.append(trial)
        return trials if parent else _with_one_boot(trials)

    def _recipe(self, change: CodeChange | None, parent: Kept | None, rng: Random) -> Recipe | None:
        """Some trials go without, for what the reading of the source misses."""
        if not change or rng.random() < 0.25:
            return None
        routes = self._routes(change)
        recipe = routes.further(parent.stopped_by, rng) if parent else routes.whole(rng)
        return recipe if recipe.key else None

    def _of_a_rule(self, number: int, rng: Random) -> Trial:
        """Each rule in turn, and from then on by their weights. On the plainest model of its vehicle."""
        turn, rules = number // RULE_EVERY, self._rules
        rule = (
            rules[turn]
            if turn < len(rules)
            else rng.choices(rules, [rule.weight for rule in rules])[0]
        )
        model = next(
            name for name, model in self.repertoire.models.items() if model.vehicle == rule.vehicle
        )
        return rule.trial(model, rng)


def _with_one_boot(trials: Sequence[Trial]) -> list[Trial]:
    """A boot takes as long as a flight. So those that boot nearly alike get each other's boot parameters."""
    first = next((trial for trial in trials if trial.params), trials[0])
    params, sharing = dict(first.params), []
    for trial in trials:
        is_alike = (trial.model, trial.device) == (first.model, first.device)
        common = params.keys() & trial.params.keys()
        if is_alike and common and all(params[name] == trial.params[name] for name in common):
            params |= trial.params
            sharing.append(trial)
    params = dict(sorted(params.items()))
    return [evolve(trial, params=params) if trial in sharing else trial for trial in trials]
