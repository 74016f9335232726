"""Warns of what is valid in a scenario, but probably not meant."""

from __future__ import annotations

import math
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from flightdeck.engine.geo import Home
from flightdeck.engine.messages import msg
from flightdeck.engine.signals import ROS, SIGNALS, pair_of, split_instance, split_owner
from flightdeck.engine.spec.expressions.evaluate import Scope, number
from flightdeck.engine.spec.missions import FAR_METRES, Mission
from flightdeck.engine.spec.scenario.model import Criterion, Scenario, Step
from flightdeck.engine.spec.vocabulary import Vocabulary

ORDERS = ("mode", "sticks", "release", "switch", "velocity", "command", "set_param", "get_param")
"""Steps that can be over within a round or two of telemetry."""
_UNASKED = re.compile(
    r"log|MISSION_\w+|NAMED_VALUE_\w+|DEBUG\w*|\w+_ACK|\w+_(INFORMATION|VERSION)|PARAM_VALUE|STATUSTEXT"
)
"""What comes as an answer or as news, and never as a stream."""
SAMPLE_SECONDS = 0.1


def scenario_warnings(scenario: Scenario, vocabulary: Vocabulary) -> Iterator[str]:
    shared = [scenario.shared] if scenario.vehicles else []
    for part in [*scenario.members.values(), *shared]:
        yield from _unstreamed(part, vocabulary, scenario.members)
        yield from _of_one(part, vocabulary)


def _of_one(scenario: Scenario, vocabulary: Vocabulary) -> Iterator[str]:
    yield from _empty_windows(scenario.expect, None, Scope(scenario.inputs))
    for mission in scenario.missions:
        yield from mission_warnings(mission, scenario.launch_point)
    dives = any(vehicle in vocabulary.diving for vehicle in scenario.requires.vehicle)
    for step in scenario.steps:
        yield from _empty_windows(step.criteria, step, Scope(scenario.inputs))
        yield from _missing_scripts(step, scenario.path.parent)
        height = step.arguments.get("alt") if step.kind == "goto" else None
        if (
            height
            and not (dives or scenario.terrain)
            and (alt := number(height, Scope(scenario.inputs))) < 0
        ):
            remedy = msg("`alt` is the height above home, so up is positive.")
            yield msg(
                "{where}: this goto lies {alt:g} m below the ground. {remedy}",
                where=step.where,
                alt=-alt,
                remedy=remedy,
            )


def _missing_scripts(step: Step, folder: Path) -> Iterator[str]:
    """Only the program and the word after it, as a later one may name a file that it writes."""
    if step.kind == "program":
        for word in step.arguments["args"][:2]:
            if (
                re.fullmatch(r"[^{}]+\.(py|sh)", word)
                and not (folder / word).exists()
                and not shutil.which(word)
            ):
                yield msg(
                    "{where}: there is no file '{word}'. Paths are relative to this file.",
                    where=step.where,
                    word=word,
                )


def mission_warnings(mission: Mission, home: Home | None) -> Iterator[str]:
    first = next(iter(mission.places), None)
    if home and first and (metres := home.distance_to(first.lat, first.lon)) > FAR_METRES:
        yield (
            msg(
                "{where}: the first place is {metres:.0f} km from home ({lat:.5f}, "
                "{lon:.5f}). Correct the file's home, or set `home:` in the scenario.",
                where=first.where,
                metres=metres / 1000,
                lat=home.lat,
                lon=home.lon,
            )
        )


def _empty_windows(criteria: Iterable[Criterion], step: Step | None, scope: Scope) -> Iterator[str]:
    for criterion in (
        criterion for criterion in criteria if criterion.shape in ("always", "never")
    ):
        window = criterion.window or (step.arguments.get("for") if step else None)
        length = number(window, scope) if window else math.nan
        if step and not window and step.kind in ORDERS and not step.refused:
            yield msg(
                "{where}: this {kind} step may end at once, and {id} is then not judged. Add `for:`.",
                where=criterion.where,
                kind=step.kind,
                id=criterion.id,
            )
        elif length < SAMPLE_SECONDS and (criterion.window or (step and step.kind == "hold")):
            yield msg(
                "{where}: {id} has a window of {length:g} s, so it is not judged. Lengthen it.",
                where=criterion.where,
                id=criterion.id,
                length=length,
            )
        elif criterion.tolerate and number(criterion.tolerate, scope) >= length:
            yield msg(
                "{where}: {id} tolerates its whole window, so it is not judged. Shorten `tolerate`.",
                where=criterion.where,
                id=criterion.id,
            )


def _unstreamed(
    scenario: Scenario, vocabulary: Vocabulary, fleet: Mapping[str, Scenario]
) -> Iterator[str]:
    for where, expression in scenario.expressions():
        signals = expression.signals.union(
            *(aggregate.of.signals for aggregate in expression.aggregates)
        )
        for name in sorted(signals):
            owner, own_name = split_owner(name, fleet)
            streamed = {*vocabulary.streamed, *(fleet[owner] if owner else scenario).record}
            message = split_instance(own_name.partition(".")[0])[0]
            is_field = own_name not in SIGNALS and not (pair_of(name) or name.startswith(ROS))
            if is_field and message not in streamed and not _UNASKED.fullmatch(message):
                remedy = msg("Add `record: [{message}]`.", message=message)
                yield msg(
                    "{where}: {message} is not streamed, so {name} may have no data. {remedy}",
                    where=where,
                    message=message,
                    name=name,
                    remedy=remedy,
                )
