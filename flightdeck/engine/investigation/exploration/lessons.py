"""Learns from each flight what the firmware lacks or keeps refusing, so that fewer flights ask for it."""

from __future__ import annotations

import re
from collections.abc import Iterable, MutableMapping

from flightdeck.engine.investigation.exploration.generating.aim import RETIRED
from flightdeck.engine.investigation.exploration.judging.behaviour import Behaviour
from flightdeck.engine.investigation.exploration.trial import features_of
from flightdeck.engine.outcomes import Verdict

_LACKING = ("param_missing", "no_mode", "no_mechanism")
_ARMING = {"step:takeoff", "step:arm", "item:takeoff"}
Strikes = Iterable[tuple[str, int]]
"""Features, each with its new strikes. Zero means that it worked."""


def learn(flight: Behaviour, strikes: MutableMapping[str, int]) -> None:
    for feature, count in (*_of_the_start(flight), *_of_the_steps(flight)):
        if count:
            strikes[feature] = min(RETIRED, strikes.get(feature, 0) + count)
        elif strikes.get(feature, 0) < RETIRED:
            strikes.pop(feature, None)


def _named_in(text: str, features: Iterable[str]) -> list[str]:
    words = set(re.findall(r"\w+", re.sub(r"did you mean \w+", "", text)))
    return [each for each in sorted(features) if each.partition(":")[2] in words]


def _of_the_start(flight: Behaviour) -> Strikes:
    run, trial = flight.run, flight.trial
    model = f"model:{trial.model}"
    set_up = [model, *(f"param:{name}" for name in trial.all_params)]
    if run.verdict == Verdict.SKIPPED or "param" in (run.code or ""):
        count = RETIRED if run.code in _LACKING else 5
        return [(each, count) for each in _named_in(run.reason, trial.features)]
    if not flight.has_begun:
        return [(f"param:{name}", 2) for name in trial.params] or [(model, RETIRED)]
    if "armed" in flight.sequences["armed"]:
        return [(each, 0) for each in set_up]
    return [(each, 1) for each in set_up] if trial.features & _ARMING else []


def _of_the_steps(flight: Behaviour) -> Strikes:
    for step, flown, answer in zip(flight.trial.steps, flight.steps, flight.answers, strict=False):
        features = sorted(features_of(step))
        if answer and flown.kind != "set_param":
            count = 10 if answer.startswith("UNSUPPORTED") else int(answer.isupper())
            named = _named_in(flown.detail, features) if flown.kind == "mission" else features
            yield from ((each, count) for each in named)
