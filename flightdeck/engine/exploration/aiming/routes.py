"""Recipes for one change: ways to it, ways past what stopped a flight, and ways to make it matter."""

from __future__ import annotations

import re
from collections import Counter
from functools import cache
from random import Random
from typing import TYPE_CHECKING

from flightdeck.engine.exploration.aiming.changes import CodeChange, Version
from flightdeck.engine.exploration.aiming.codebase import Place
from flightdeck.engine.exploration.aiming.constants import Constants
from flightdeck.engine.exploration.aiming.levers import Levers
from flightdeck.engine.exploration.aiming.solving import MOST_CALLERS, Scope, Walk
from flightdeck.engine.exploration.aiming.tracing import obstacles_of
from flightdeck.engine.exploration.generating.recipe import Recipe
from flightdeck.engine.source import cpp
from flightdeck.engine.source.diffs import bare, words_in

if TYPE_CHECKING:
    from tree_sitter import Node

WALKS = 60
"""From which the combinations that are tried in order are gathered."""
MOST_IN_ORDER = 12
_constants_of = cache(Constants)


class Routes:
    """Draws them from both sides of the change."""

    def __init__(self, change: CodeChange, levers: Levers) -> None:
        self.change, self.levers = change, levers
        self._versions = [version for version in (change.old, change.new) if version.places]
        removed, added = (re.findall(rf"(?m)^\{sign}.*", change.diff) for sign in "-+")
        self._changed_words = words_in(bare("\n".join(removed))) ^ words_in(bare("\n".join(added)))
        self._deciding = [
            (version, term)
            for version, other in ((change.old, change.new), (change.new, change.old))
            for term in _terms_only_in(version, other)
        ]

    def in_order(self) -> list[Recipe]:
        """The distinct combinations. Each brings in what those before it lack, and the likelier come first."""
        recipes = [self.whole(Random(number)) for number in range(WALKS if self._versions else 0)]
        counts = Counter(recipe.key for recipe in recipes)
        worth = Counter(need for recipe in recipes for need in recipe.key)
        # What the changed words themselves lead to is worth more than what lies on the way.
        for number in range(WALKS if self._versions else 0):
            self._twist(direct := Recipe(), Random(number))
            worth.update(direct.key * 2)
        left, tried = {recipe.key: recipe for recipe in recipes}, Counter[object]()
        ordered: list[Recipe] = []

        def merit(key: tuple[object, ...]) -> float:
            news = sum(worth[need] / (1 + tried[need]) for need in set(key))
            return float(news / (1 + len(key)) + counts[key])

        while left and len(ordered) < MOST_IN_ORDER:
            ordered.append(left.pop(best := max(left, key=merit)))
            tried.update(best)
        return ordered

    def whole(self, rng: Random) -> Recipe:
        """All the way from the start of a flight."""
        recipe = Recipe()
        if self._versions:
            walk, place = self._twist(recipe, rng)
            if rng.random() < 0.4:
                walk.follow_names(place)
            # Much code runs in any flight, and its callers' conditions would only mislead.
            walk.reach(place, callers=rng.choice((0, MOST_CALLERS, MOST_CALLERS)))
            if rng.random() < 0.35:
                walk.read_results(place)
        return recipe

    def further(self, stopped_by: list[str], rng: Random) -> Recipe:
        """What to add to a flight that came near, given the conditions that stopped it."""
        recipe = Recipe()
        obstacles = {obstacle.name: obstacle for obstacle in obstacles_of(self.change)}
        known = [obstacles[name] for name in stopped_by if name in obstacles]
        if known and rng.random() < 0.6:
            function, gate = rng.choices(known, [3, 2, 1][: len(known)])[0]
            walk = self._walk(self.change.new, recipe, rng)
            walk.pass_gate(gate, Scope(function), insists=True)
        elif self._versions:
            walk, place = self._twist(recipe, rng)
            if rng.random() < 0.4:
                walk.follow_names(place)
            if rng.random() < 0.5:
                walk.read_results(place)
        return recipe

    def _twist(self, recipe: Recipe, rng: Random) -> tuple[Walk, Place]:
        """Lets a changed term decide, or gives a changed statement other inputs. Returns where that is."""
        if self._deciding and rng.random() < 0.7:
            version, term = rng.choice(self._deciding)
            assert version.function
            walk, place = (
                self._walk(version, recipe, rng),
                (version.function, cpp.lines_of(term)[0]),
            )
            walk.let_decide(term, Scope(version.function))
            return walk, place
        version = rng.choice(self._versions)
        walk, place = self._walk(version, recipe, rng), rng.choice(version.places)
        if rng.random() < 0.7:
            walk.vary_inputs(place, self._changed_words)
        return walk, place

    def _walk(self, version: Version, recipe: Recipe, rng: Random) -> Walk:
        return Walk(version.codebase, _constants_of(version.codebase), self.levers, recipe, rng)


def _terms_only_in(version: Version, other: Version) -> list[Node]:
    """Those of its changed conditions. If the other side has them all, they were moved, and all count."""
    ours, theirs = _changed_terms(version), {_spelling(term) for term in _changed_terms(other)}
    return [term for term in ours if _spelling(term) not in theirs] or ours


def _changed_terms(version: Version) -> list[Node]:
    conditions = cpp.conditions_in(version.function.node) if version.function else ()
    changed = (found for found in conditions if version.lines.intersection(cpp.lines_of(found)))
    return [term for condition in changed for term in cpp.terms_of(condition)]


def _spelling(term: Node) -> str:
    return "".join(cpp.text_of(term).split())
