"""Flies each likely cause of a logged flight, and ranks them by how well the run matches the log."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from attrs import evolve

from flightdeck.engine.evidence.result import Result
from flightdeck.engine.flight.run_plan import RunPlan, make_plan
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.judge.diagnosis.cause import Cause
from flightdeck.engine.reproduction.likeness import Likeness, likeness
from flightdeck.engine.reproduction.scenario import Reconstruction
from flightdeck.engine.settings import Settings
from flightdeck.engine.spec.scenario.reader import read_scenario

THRUST_LEFT = (0.0, 0.25, 0.4, 0.55)

Fly = Callable[[Sequence[RunPlan]], list[Result]]


def fly_suspects(made: Reconstruction, settings: Settings, fly: Fly) -> list[Likeness]:
    """The best match first. The files that the scenario names must have been saved."""
    found = _flown(made, made.suspects, settings, fly)
    if (
        found[0].was_flown
        and not found[0].is_reproduced
        and (others := _other_sizes(made, found[0].causes))
    ):
        found += _flown(made, others, settings, fly)
    return sorted(found, key=lambda match: match.rank)


def _other_sizes(made: Reconstruction, causes: Sequence[Cause]) -> list[Sequence[Cause]]:
    """A motor that is told its most does not show how much thrust it had left."""
    if made.log.identity.autopilot != "ardupilot" or not causes or "thrust" not in causes[0].size:
        return []
    first, *rest = causes
    shares = [share for share in THRUST_LEFT if share != first.size["thrust"]]
    return [[evolve(first, size={**first.size, "thrust": share}), *rest] for share in shares]


def _flown(
    made: Reconstruction, suspects: Sequence[Sequence[Cause]], settings: Settings, fly: Fly
) -> list[Likeness]:
    texts = [made.text(causes, to_the_end=True) for causes in suspects]
    distinct = list(dict.fromkeys(texts))
    scenarios = [read_scenario(made.out, vocabulary(), text.encode()) for text in distinct]
    results = fly(
        [evolve(make_plan(scenario, settings), skip_unknown_params=True) for scenario in scenarios]
    )
    found = [
        likeness(made.diagnosis, causes, results[distinct.index(text)])
        for causes, text in zip(suspects, texts, strict=True)
    ]
    return sorted(found, key=lambda match: match.rank)
