"""Turns the hints around a change into weights on the repertoire."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from operator import itemgetter

from flightdeck.engine.exploration.aiming.codebase import stem
from flightdeck.engine.exploration.aiming.hints import Hints
from flightdeck.engine.exploration.aiming.levers import Levers
from flightdeck.engine.exploration.aiming.words import Rarity, words_of
from flightdeck.engine.exploration.generating.aim import Aim
from flightdeck.engine.exploration.trial import VARY_BY_BUILD
from flightdeck.engine.link.dialect import MESSAGE_IDS
from flightdeck.engine.params.hardware import FRAME
from flightdeck.engine.vehicles.kinds import kinds_of

BY_WORDS = 0.6
"""What a likeness of words is worth, beside a name that the code spells out."""
FAINT = 0.05
MOST_RECORDED = 2
Weights = Iterator[tuple[str, float]]


class Aiming:
    """Rates each thing in the repertoire by how much the code around a change speaks of it."""

    def __init__(self, levers: Levers) -> None:
        self.levers, self.repertoire = levers, (repertoire := levers.repertoire)
        parameters = repertoire.parameters
        self._titles = {name: parameters.about(name).title for name in parameters.names}
        self._sharing = Counter(
            declaration.variable for declaration in parameters.declared.values()
        )
        self._rarity = Rarity(
            [
                *(f"{name} {title}" for name, title in self._titles.items()),
                *repertoire.commands,
                *repertoire.items,
                *repertoire.switch_functions.values(),
            ]
        )

    def aim(self, hints: Hints) -> Aim:
        def interest(phrase: str) -> float:
            return self._rarity.match(phrase, hints.words)

        weights: dict[str, float] = {}
        # A command's own case is a sure way in, however many calls lie between.
        named = ((f, w if f.startswith("mode:") else w**0.6) for f, w in self._named(hints))
        for feature, weight in (*named, *self._parameters(hints)):
            weights[feature] = max(weight, weights.get(feature, 0))
        for feature, phrase in self._phrases():
            weights[feature] = max(BY_WORDS * interest(phrase), weights.get(feature, 0))
        for feature, phrases in self.levers.cues.items():
            heard = (
                min(hints.words.get(word, 0) for word in words_of(phrase)) for phrase in phrases
            )
            weights[feature] = max([weights.get(feature, 0), *heard])
        for name, equipment in self.repertoire.equipment.items():
            near = (
                w
                for path, w in hints.files.items()
                if equipment.files and re.search(equipment.files, path, re.IGNORECASE)
            )
            weights[f"equipment:{name}"] = max([weights[f"equipment:{name}"], *near])
        weights |= self._models(hints, weights)
        return Aim({name: weight for name, weight in weights.items() if weight > FAINT}, interest)

    def _phrases(self) -> Iterator[tuple[str, str]]:
        repertoire = self.repertoire
        yield from ((f"command:{name}", name) for name in repertoire.commands)
        yield from ((f"item:{name}", name) for name in repertoire.items)
        yield from ((f"message:{name}", name) for name in repertoire.messages)
        yield from ((f"fault:{name}", name) for name in repertoire.faults)
        yield from ((f"aux:{key}", means) for key, means in repertoire.switch_functions.items())
        for kind in kinds_of(repertoire.family):
            yield from ((f"mode:{name}", name) for name in kind.modes.numbers)

    def _named(self, hints: Hints) -> Weights:
        for name, files in hints.names.items():
            for path, weight in files.items():
                if feature := self.levers.spelled(name, path):
                    yield feature, weight * (0.6 if feature.startswith("mode:") else 1)
        sent = {id_: hints.name(f"mavlink_msg_{id_.lower()}_send") for id_ in MESSAGE_IDS}
        loudest = sorted((m for m in sent if not VARY_BY_BUILD.match(m)), key=lambda m: -sent[m])
        yield from ((f"record:{message}", sent[message]) for message in loudest[:MOST_RECORDED])
        for owner, mode in self.levers.modes.items():
            yield f"mode:{mode}", hints.name(owner)

    def _parameters(self, hints: Hints) -> Weights:
        parameters = self.repertoire.parameters
        near = dict[str, float]()
        for site in hints.sites:
            near[stem(site.function.path)] = max(site.weight, near.get(stem(site.function.path), 0))
        modules = {_module(path): worth for path, worth in sorted(near.items(), key=itemgetter(1))}
        modules.pop("", None)
        for name, title in self._titles.items():
            weight = max(hints.name(name), 0.4 * self._rarity.match(f"{name} {title}", hints.words))
            if declared := parameters.declared.get(name):
                in_library = 0.0 if declared.everywhere else near.get(stem(declared.file), 0)
                # PX4 keeps a module's parameters in its folder.
                in_module = modules.get(_module(declared.file), 0)
                weight = max(weight * (1 + max(in_library, in_module)), 0.12 * in_module)
                weight = max(
                    weight,
                    0.12 * in_library,
                    hints.name(declared.default) * declared.default.isupper(),
                )
                for path, heard in hints.names.get(declared.variable, {}).items():
                    beside = posixpath.dirname(path) == posixpath.dirname(declared.file)
                    is_telling = (
                        self._sharing[declared.variable] == 1 and len(declared.variable) > 7
                    )
                    share = 1 if stem(path) == stem(declared.file) or is_telling else 0.6 * beside
                    weight = max(weight, heard * share)
                for switch in parameters.switches(name):
                    yield f"param:{switch}", 0.0 if FRAME.fullmatch(switch) else 0.8 * in_library
            yield f"param:{name}", min(1, weight)

    def _models(self, hints: Hints, weights: Mapping[str, float]) -> dict[str, float]:
        """A model is wanted for its name, or for switching on what a wanted parameter needs."""
        parameters, models = self.repertoire.parameters, self.repertoire.models
        needs = dict[str, float]()
        for name in parameters.names:
            for switch in parameters.switches(name):
                needs[switch] = max(weights.get(f"param:{name}", 0), needs.get(switch, 0))
        usual = set(words_of(next(iter(models))) + words_of(self.repertoire.family.name))
        found, taken = {}, set[str]()
        for name, model in models.items():
            # Of the many models that have a switch on, the plainest stands for it.
            first = {need for need in needs if model.params.get(need)} - taken
            taken |= first
            by_name = [hints.words.get(word, 0) for word in words_of(name) if word not in usual]
            found[f"model:{name}"] = max([min(by_name, default=0), *map(needs.__getitem__, first)])
        return found


def _module(path: str) -> str:
    """Such as `src/modules/navigator`. Empty for a file of ArduPilot."""
    return "/".join(path.split("/")[:3]) if path.startswith("src/") else ""
