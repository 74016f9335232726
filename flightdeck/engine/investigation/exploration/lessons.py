"""Learns from each flight what the firmware lacks or refuses, and what leads away from a change."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, MutableMapping, Sequence

from flightdeck.engine.investigation.exploration.generating.aim import RETIRED
from flightdeck.engine.investigation.exploration.judging.behaviour import Behaviour
from flightdeck.engine.investigation.exploration.judging.troubles import NO_DEVICE
from flightdeck.engine.investigation.exploration.trial import Trial, features_of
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


def note_outcome(trial: Trial, got_there: bool, outcomes: MutableMapping[str, list[int]]) -> None:
    for feature in ("", f"model:{trial.model}", *sorted(trial.features)):
        flown, there = outcomes.get(feature, (0, 0))
        outcomes[feature] = [flown + 1, there + got_there]


def favours(outcomes: Mapping[str, Sequence[int]]) -> dict[str, float]:
    """How often trials with each feature get to a change, against how often any do."""
    flown, there = outcomes.get("", (0, 0))
    if not there:
        return {}
    usual = there / flown
    # One flight of the usual kind is added, so that a single miss does not condemn a feature.
    rates = {name: (got + usual) / (tried + 1) for name, (tried, got) in outcomes.items()}
    return {name: min(2, max(0.1, rate / usual)) for name, rate in rates.items()}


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
        count = RETIRED if NO_DEVICE in run.reason else 10
        fitted = [(f"equipment:{trial.device}", count)] if trial.device else []
        return fitted or [(f"param:{name}", 2) for name in trial.params] or [(model, RETIRED)]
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
