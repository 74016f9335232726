"""Takes from a trial whatever its finding does not need."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from attrs import evolve

from flightdeck.engine.exploration.judging.troubles import SETTLES, before_the_final_hold
from flightdeck.engine.exploration.trial import Trial, kind_of

T = TypeVar("T")


def shrunk(trial: Trial, shows: Callable[[Trial], bool]) -> Iterator[Trial]:
    """Ever smaller trials that still show it. Each attempt is a flight or two, so each part is tried once.

    The end goes first, as that makes every later attempt shorter.
    """
    too_few, enough = 0, len(trial.steps)
    while enough - too_few > 1:
        count = (too_few + enough) // 2
        if shows(shorter := evolve(trial, steps=trial.steps[:count])):
            enough = count
            yield (trial := shorter)
        else:
            too_few = count

    def fewer(
        parts: Sequence[T], with_only: Callable[[list[T]], Trial], least: int = 0
    ) -> Iterator[Trial]:
        nonlocal trial
        for kept in _fewer(parts, lambda kept: len(kept) >= least and shows(with_only(kept))):
            yield (trial := with_only(kept))

    yield from fewer(list(trial.params.items()), lambda kept: evolve(trial, params=dict(kept)))
    # The last step is needed, and a flyaway is none unless it was told to hold.
    earlier = trial.steps[:-1]
    if trial.steps[-1].get("id") == SETTLES:
        earlier = before_the_final_hold(earlier)
    ending = trial.steps[len(earlier) :]
    yield from fewer(earlier, lambda kept: evolve(trial, steps=[*kept, *ending]))
    for index, step in enumerate(trial.steps):
        if (kind := kind_of(step)) in ("set_param", "mission"):
            parts = list(step[kind].items() if kind == "set_param" else step[kind])
            yield from fewer(parts, partial(_with_parts, trial, index), least=1)
    yield from fewer(trial.record, lambda kept: evolve(trial, record=kept))
    if trial.device and shows(without := evolve(trial, device="")):
        yield without


def _fewer(whole: Sequence[T], suffice: Callable[[list[T]], bool]) -> Iterator[list[T]]:
    """Leaves out all, and otherwise each half in the same way, the later first."""
    kept = list(range(len(whole)))
    doubtful = [kept] if kept else []
    while doubtful:
        group = doubtful.pop()
        rest = [index for index in kept if index not in group]
        if suffice([whole[index] for index in rest]):
            kept = rest
            yield [whole[index] for index in kept]
        elif len(group) > 3:
            doubtful += [group[: len(group) // 2], group[len(group) // 2 :]]
        elif len(group) > 1:
            doubtful += [[index] for index in group]


def _with_parts(trial: Trial, index: int, parts: list[Any]) -> Trial:
    """With only these of a mission's items, or of the parameters that a step sets."""
    step = trial.steps[index]
    kind = kind_of(step)
    smaller = {**step, kind: dict(parts) if kind == "set_param" else parts}
    return evolve(trial, steps=[*trial.steps[:index], smaller, *trial.steps[index + 1 :]])
