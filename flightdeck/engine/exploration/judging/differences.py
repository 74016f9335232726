"""What `compare` finds between a trial's flights on two builds, and what a scenario can require of the good one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from flightdeck.engine.compare.comparison import compare
from flightdeck.engine.compare.differences import Aspect, Moved, Switched, listed
from flightdeck.engine.compare.divergence import parting_of
from flightdeck.engine.compare.policies import AnyGap, ClearOnEverySeed, Policy
from flightdeck.engine.compare.sides import Side
from flightdeck.engine.exploration.judging.flown import (
    TIME_WHERE,
    TROUBLE,
    WRECK,
    Measure,
    TrialFlight,
)
from flightdeck.engine.exploration.judging.troubles import gravity_of
from flightdeck.engine.judge.record import ACCEPTED
from flightdeck.engine.messages import msg, own_word, with_values

MOST_FIELDS = 6
_WORDS = {"max": "greatest", "min": "least", "last": "final", "mean": "mean"}
_GOOD, _BAD, _THE_BAD = msg("good build"), msg("bad build"), own_word("bad")
_SUBJECTS = {
    "mode": msg("The modes were"),
    "armed": msg("The vehicle was"),
    "waypoint": msg("The mission's items were"),
    "EXTENDED_SYS_STATE.vtol_state": msg("The VTOL states were"),
    "EXTENDED_SYS_STATE.landed_state": msg("The landed states were"),
}


class Pair(NamedTuple):
    """The flights of one trial and seed."""

    good: TrialFlight
    bad: TrialFlight

    @property
    def has_flown(self) -> bool:
        return self.good.has_flown and self.bad.has_flown


class Contrast(NamedTuple):
    """One way in which the two builds differ."""

    topic: str
    sentence: str
    size: float = 1.0
    """From 1 up it is clear, and below that slight."""
    demand: Mapping[str, Any] | None = None
    """A criterion, or other keys of a step, that the good build meets and the bad does not."""
    step: int | None = None
    """The place of the step that takes the demand. None for the whole scenario."""


def between_values(contrast: Contrast) -> str:
    """Its sentence, where the sides are two values of a parameter."""
    return with_values(
        contrast.sentence, before=msg("old setting"), after=msg("new setting"), other=msg("new")
    )


class Wording:
    """Tells a text that one build has reworded from one that both can say."""

    def __init__(self, good: Sequence[Path], bad: Sequence[Path]) -> None:
        """Of each side, the binary and the scripts."""
        self._files = good, bad

    @cached_property
    def binaries(self) -> list[bytes]:
        return [b"".join(file.read_bytes() for file in files) for files in self._files]

    def is_shared(self, text: str) -> bool:
        # In pairs of words, as the whole text is put together at run time.
        pieces = [" ".join(pair) for pair in pairwise(text.split())] or [text]
        return all(
            len({piece.encode() in binary for binary in self.binaries}) == 1 for piece in pieces
        )


def any_contrasts(pair: Pair, wording: Wording) -> list[Contrast]:
    """For builds that fly alike, bit for bit, unless something has changed. Empty for the same flight."""
    good, bad = pair
    if good.run.digest == bad.run.digest and not _reported_differently(pair):
        return _contrasts([pair], AnyGap(other_firmware=False), wording, [])
    contrasts = _contrasts([pair], AnyGap(other_firmware=False), wording, _measures_of(pair))
    parting = parting_of(good.telemetry, bad.telemetry) or msg("a recorded message differs")
    return [
        *contrasts,
        Contrast("digest", msg("The flights are alike, but {parting}.", parting=parting), 0),
    ]


def clear_contrasts(pairs: Sequence[Pair], wording: Wording) -> list[Contrast]:
    """Those of the first pair that show clearly in all, and that the spread between seeds does not explain."""
    return _contrasts(
        pairs, ClearOnEverySeed(other_firmware=False), wording, _measures_of(pairs[0])
    )


def _measures_of(pair: Pair) -> list[Measure]:
    """Where the aircraft flew alike, also of the first fields that it reported differently."""
    good, bad = pair
    fields = _reported_differently(pair)[:MOST_FIELDS] if good.run.digest == bad.run.digest else []
    return list({**good.measures, **bad.measures, **good.measures_of(fields)})


def _reported_differently(pair: Pair) -> list[str]:
    ours, theirs = pair.good.reports, pair.bad.reports
    return [
        name
        for name in sorted(ours.keys() & theirs.keys())
        if not np.array_equal(ours[name].v, theirs[name].v)
    ]


def _contrasts(
    pairs: Sequence[Pair], policy: Policy, wording: Wording, measures: Sequence[Measure]
) -> list[Contrast]:
    """The clear ones come first, by what they mean for the aircraft, and then by their size."""
    goods, bads = Side(), Side()
    for good, bad in pairs:
        goods.add(good.run, good.behaviour(measures))
        bads.add(bad.run, bad.behaviour(measures))
    differences = compare(goods, bads, policy).behaviour
    facts = [fact for fact in differences if isinstance(fact, Switched)]
    facts.sort(key=lambda fact: fact.key not in (TROUBLE, WRECK))
    if not all(
        wording.is_shared(fact.key.name) for fact in facts if fact.key.aspect == Aspect.TEXT
    ):
        facts = [fact for fact in facts if fact.key.aspect != Aspect.TEXT]
    by_key = {measure.key: measure for measure in measures}
    numbers = [
        _of_measure(by_key[number.key], number, pairs[0])
        for number in differences
        if isinstance(number, Moved) and not _straddles_north(by_key[number.key], number)
    ]
    numbers.sort(key=lambda contrast: -contrast.size)
    contrasts = [*(_of_fact(fact, pairs[0]) for fact in facts), *numbers]
    return sorted(contrasts, key=lambda contrast: (contrast.size < 1, gravity_of(contrast.topic)))


def _straddles_north(measure: Measure, number: Moved) -> bool:
    return measure.of == "true.yaw" and abs(number.shift or 0) > 90


def _place_of(step: str, flight: TrialFlight) -> int | None:
    return next((place for place, own in enumerate(flight.steps) if own.id == step), None)


def _on_each_side(good: str, bad: str) -> str:
    return msg(
        "On the {before} {good}; on the {after} {bad}.",
        before=_GOOD,
        after=_BAD,
        good=good,
        bad=bad,
    )


def _of_fact(fact: Switched, pair: Pair) -> Contrast:
    if fact.key == TROUBLE:
        good, bad = (
            flight.trouble.what if flight.trouble else msg("it flew on") for flight in pair
        )
        return Contrast(fact.after or fact.before, _on_each_side(good, bad), demand={})
    if fact.key == WRECK:
        good, bad = (flight.crash or msg("the aircraft stayed whole") for flight in pair)
        return Contrast("crash", _on_each_side(good, bad), demand={} if pair.bad.crash else None)
    if fact.key.aspect == Aspect.ANSWER:
        return _of_answer(fact, pair.good)
    if fact.key.aspect == Aspect.TEXT:
        return _of_text(fact.key.name, pair.good if fact.before else pair.bad, bool(fact.before))
    good, bad = listed(fact.before), listed(fact.after)
    sentence = msg(
        "{subjects} {good} on the {before}, and {bad} on the {other}.",
        before=_GOOD,
        other=_THE_BAD,
        subjects=_SUBJECTS[fact.key.name],
        good=good,
        bad=bad,
    )
    return Contrast(fact.key.name, sentence)


def _of_answer(fact: Switched, flight: TrialFlight) -> Contrast:
    place = _place_of(fact.key.step, flight) or 0
    good, bad = (
        msg("accepted it") if a == ACCEPTED else msg("answered {a}", a=a)
        for a in (fact.before, fact.after)
    )
    sentence = msg(
        "The {before} {good}; the {after} {bad}, at the step `{summary}`.",
        before=_GOOD,
        after=_BAD,
        good=good,
        bad=bad,
        summary=flight.steps[place].summary,
    )
    demands = {ACCEPTED: {}, "REFUSED": {"refused": True}}
    demand = demands.get(fact.before, {"refused": f"({fact.before})"})
    return Contrast("answer", sentence, demand=demand, step=place)


def _of_text(text: str, speaker: TrialFlight, by_good: bool) -> Contrast:
    sentence = (
        msg('Only the {before} said "{text}".', before=_GOOD, text=text)
        if by_good
        else msg('Only the {after} said "{text}".', after=_BAD, text=text)
    )
    criterion = {"eventually" if by_good else "never": f'said("{text}")'}
    # Before the arming, only a criterion under a step hears it.
    at, place = speaker.texts[text], None
    if speaker.states("armed")[:1] != ["armed"]:
        for index, step in enumerate(speaker.steps):
            if (step.start or 0) <= at <= (step.end or 0):
                place = index
    return Contrast("text", sentence, demand={"expect": criterion}, step=place)


def _of_measure(measure: Measure, number: Moved, pair: Pair) -> Contrast:
    good, bad = (flight.measures.get(measure, 0.0) for flight in pair)
    digits = next((index for index in range(3, 18) if f"{good:.{index}g}" != f"{bad:.{index}g}"), 3)
    old, new = (
        f"{float(f'{value:.{digits}g}'):.12g} {number.unit}".strip() for value in (good, bad)
    )
    if measure.step:
        what = msg(
            "During {step} the {words} {of}",
            step=measure.step,
            words=own_word(_WORDS[measure.function]),
            of=measure.of,
        )
        sentence = msg(
            "{what} was {old} on the {before}, and {new} on the {other}.",
            before=_GOOD,
            other=_THE_BAD,
            what=what,
            old=old,
            new=new,
        )
    else:
        sentence = msg(
            "`{of}` held for {old} on the {before}, and for {new} on the {other}.",
            before=_GOOD,
            other=_THE_BAD,
            of=measure.of,
            old=old,
            new=new,
        )
    size, demand = (
        abs(good - bad) / (number.threshold or 1),
        {"expect": _criterion(measure, good, bad)},
    )
    return Contrast(measure.of, sentence, size, demand, _place_of(measure.step, pair.good))


def _criterion(measure: Measure, good: float, bad: float) -> dict[str, str]:
    """One that the good value meets and the bad does not, with as round a limit as there is room for."""
    if measure.function == TIME_WHERE and not (good and bad):
        return {"eventually" if good else "never": measure.of}
    middle, room = (good + bad) / 2, abs(good - bad) / 4
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    limit = next(value for value in rounded if abs(value - middle) <= room)
    return {"metric": f"{measure} {'<' if good < bad else '>'} {limit:.12g}"}
