"""How the flights of one trial on two builds differ, and what a scenario can require of the good one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from flightdeck.engine.execution.replay import first_divergence
from flightdeck.engine.formatting import some
from flightdeck.engine.investigation.exploration.judging.behaviour import (
    STATES,
    Behaviour,
    Measure,
    clear_gap,
)
from flightdeck.engine.signals import SIGNALS

SPREADS = 1.5
"""Between two builds' values there must be this many times the range between seeds."""
RELATIVE_GAP = 0.1
SLIGHTEST = 1e-3
"""Of a clear gap. No criterion is made of less."""
_WORDS = {"max": "greatest", "min": "least", "last": "final", "mean": "mean"}


class Difference(NamedTuple):
    """One way in which two flights differ."""

    key: object
    """The same for the same difference on another seed."""
    topic: str
    sentence: str
    size: float = 1.0
    """From 1 up it is clear, and below that slight."""
    good: object = None
    bad: object = None
    demand: Mapping[str, Any] | None = None
    """A criterion, or other keys of a step, that the good build meets and the bad does not."""
    step: int | None = None


class Wording:
    """Tells a text that one build has reworded from one that both can say."""

    def __init__(self, good: bytes, bad: bytes) -> None:
        self.binaries = good, bad

    def is_shared(self, text: str) -> bool:
        # In pairs of words, as the whole text is put together at run time.
        pieces = [" ".join(each) for each in pairwise(text.split())] or [text]
        return all(len({e.encode() in binary for binary in self.binaries}) == 1 for e in pieces)


def differences(good: Behaviour, bad: Behaviour, wording: Wording) -> list[Difference]:
    """What happened comes first, and then measures by their size. Empty for the same flight."""
    found = [*_events(good, bad), *_texts(good, bad, wording)]
    recorded = zip(good.recorded.values(), bad.recorded.values(), strict=True)
    if good.run.digest == bad.run.digest and all(np.array_equal(a.v, b.v) for a, b in recorded):
        return found
    found += sorted(_measures(good, bad), key=lambda each: -each.size)
    parting = first_divergence(good.run, bad.run) or "a recorded message differs"
    return [*found, Difference("digest", "digest", f"The flights are alike, but {parting}.", 0)]


def _contrast(good: str, bad: str) -> str:
    return f"The good build {good}; the bad build {bad}."


def _events(good: Behaviour, bad: Behaviour) -> Iterator[Difference]:
    kinds = [each.trouble.kind if each.trouble else "" for each in (good, bad)]
    if kinds[0] != kinds[1]:
        a, b = (each.trouble.what if each.trouble else "it flew on" for each in (good, bad))
        sentence = f"On the good build {a}; on the bad build {b}."
        yield Difference("trouble", kinds[1] or kinds[0], sentence, 1, kinds[0], kinds[1], {})
    if bool(good.crash) != bool(bad.crash):
        a, b = (each.crash or "the aircraft stayed whole" for each in (good, bad))
        sentence = f"On the good build {a}; on the bad build {b}."
        demand: dict[str, Any] | None = {} if bad.crash else None
        yield Difference("crash", "crash", sentence, 1, bool(good.crash), bool(bad.crash), demand)
    for index, (a, b) in enumerate(zip(good.answers, bad.answers, strict=True)):
        if a and b and a != b:
            told = [f"answered {each}" if each.isupper() else "accepted it" for each in (a, b)]
            sentence = f"{_contrast(*told)[:-1]}, at the step `{good.steps[index].summary}`."
            demand = {"refused": f"({a})"} if a.isupper() else {}
            yield Difference(("answer", index), "answer", sentence, 1, a, b, demand, index)
    for name, title in STATES.items():
        if (ours := good.sequences[name]) != (theirs := bad.sequences[name]):
            sentence = (
                f"{title} {some(ours, 8)} on the good build, and {some(theirs, 8)} on the bad."
            )
            yield Difference(name, name, sentence, 1, ours, theirs)


def _texts(good: Behaviour, bad: Behaviour, wording: Wording) -> Iterator[Difference]:
    unshared = sorted(good.texts.keys() ^ bad.texts.keys())
    for text in unshared if all(map(wording.is_shared, unshared)) else ():
        by_good = text in good.texts
        sentence = f'Only the {"good" if by_good else "bad"} build said "{text}".'
        demand = {"eventually" if by_good else "never": f'said("{text}")'}
        at = (good if by_good else bad).texts[text]
        # Before the arming, only a criterion under a step hears it.
        steps = (good if by_good else bad).steps
        flown = [n for n, each in enumerate(steps) if (each.start or 0) <= at <= (each.end or 0)]
        step = None if "armed" in good.sequences["armed"][:1] or not flown else flown[-1]
        yield Difference(text, "text", sentence, 1, by_good, not by_good, {"expect": demand}, step)


def _measures(good: Behaviour, bad: Behaviour) -> Iterator[Difference]:
    for measure in {**good.measures, **bad.measures}:
        lacking = 0.0 if measure.function == "time_where" else np.nan
        a, b = (each.measures.get(measure, lacking) for each in (good, bad))
        gap = abs(a - b)
        size = gap / clear_gap(measure, max(abs(a), abs(b)))
        if measure.of == "true.yaw" and gap > 90:  # north lies between them
            continue
        if size > SLIGHTEST:
            demand = {"expect": _criterion(measure, a, b)}
            sentence = _sentence(measure, good, a, b)
            yield Difference(measure, measure.of, sentence, size, a, b, demand, measure.step)


def _criterion(measure: Measure, good: float, bad: float) -> dict[str, str]:
    if measure.function == "time_where" and not (good and bad):
        return {"eventually" if good else "never": measure.of}
    middle, room = (good + bad) / 2, abs(good - bad) / 4
    limit = next(
        v for digits in range(1, 18) if abs((v := float(f"{middle:.{digits}g}")) - middle) <= room
    )
    return {"metric": f"{measure} {'<' if good < bad else '>'} {limit:.12g}"}


def _sentence(measure: Measure, flight: Behaviour, good: float, bad: float) -> str:
    unit = f" {SIGNALS[measure.of].unit}" if measure.of in SIGNALS else ""
    digits = next(n for n in range(3, 18) if f"{good:.{n}g}" != f"{bad:.{n}g}")
    a, b = (f"{float(f'{each:.{digits}g}'):.12g}" for each in (good, bad))
    if measure.step is None:
        return f"`{measure.of}` held for {a} s on the good build, and for {b} s on the bad."
    what = f"During {flight.steps[measure.step].id} the {_WORDS[measure.function]} {measure.of}"
    return f"{what} was {a}{unit} on the good build, and {b}{unit} on the bad."


def beyond_rounding(found: Sequence[Difference]) -> list[Difference]:
    """Those that are worth more seeds, where every flight differs."""

    def is_large(each: Difference) -> bool:
        if isinstance(each.good, float) and isinstance(each.bad, float):
            return abs(each.good - each.bad) > RELATIVE_GAP * max(abs(each.good), abs(each.bad))
        return True

    return [each for each in found if each.size >= 1 and is_large(each)]


def on_every_seed(seeds: Sequence[Sequence[Difference]]) -> list[Difference]:
    """Of the first seed's differences, those that the spread between seeds does not explain."""
    by_key = [{each.key: each for each in seed} for seed in seeds]

    def holds(key: object) -> bool:
        if not all(key in each for each in by_key):
            return False
        goods: list[Any] = [each[key].good for each in by_key]
        bads: list[Any] = [each[key].bad for each in by_key]
        if not isinstance(key, Measure):
            return all(each == goods[0] for each in goods) and goods[0] not in bads
        gap = max(min(goods) - max(bads), min(bads) - max(goods))
        return bool(gap > SPREADS * max(np.ptp(goods), np.ptp(bads)))

    return [each for each in seeds[0] if holds(each.key)]
