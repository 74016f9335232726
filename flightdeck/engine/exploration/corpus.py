"""The trials that are worth varying, and their file, from which the next exploration starts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from random import Random

from attrs import frozen

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import InputError
from flightdeck.engine.exploration.record import Exploration, Kept
from flightdeck.engine.exploration.trial import Trial
from flightdeck.engine.serialization import read_record, write_record

SCHEMA = 1
MOST_KEPT = 400
MOST_INHERITED = 24


@frozen
class Corpus:
    """One vehicle's kept trials, oldest first."""

    schema: int
    kept: list[Kept]


def keep(kept: list[Kept], new: Kept) -> None:
    """If there is no room, the change that has the most gives up the one that came least near."""
    kept.append(new)
    if len(kept) > MOST_KEPT:
        ((aim, _),) = Counter(one.trial.aim for one in kept).most_common(1)
        own = [one for one in kept if one.trial.aim == aim]
        kept.remove(min(own, key=lambda one: one.nearness.get(aim.rpartition("@")[0], 0)))


def parent_among(kept: Sequence[Kept], change: str, rng: Random) -> Kept | None:
    """Mostly one of those that came nearest to this change. Without a change, any."""
    if not change:
        return rng.choice(kept) if kept else None
    near = [candidate for candidate in kept if candidate.nearness.get(change)]
    best = max((candidate.nearness[change] for candidate in near), default=0)
    passers = Counter(place for candidate in near for place in candidate.passed)

    def weight(candidate: Kept) -> float:
        """Not the very nearest alone, which is often only the one that does most."""
        rarity = sum(worth**2 / passers[place] for place, worth in candidate.passed.items())
        return (
            (candidate.nearness[change] / best) ** 5
            * (0.1 + rarity)
            / (4 + len(candidate.trial.steps) + len(candidate.trial.all_params)) ** 2
        )

    weights = list(map(weight, near))
    return rng.choices(near, weights)[0] if near else None


def _path(runs_dir: Path, target: str) -> Path:
    return runs_dir / Exploration.FOLDER / f"corpus-{target}.json"


def _stored(runs_dir: Path, target: str) -> list[Kept]:
    path = _path(runs_dir, target)
    return read_record(path, Corpus, SCHEMA).kept if path.exists() else []


def inheritance(runs_dir: Path, target: str, changes: Collection[str]) -> list[Trial]:
    """Those that came nearest to the functions that have changed now. Without a diff, the newest."""

    def nearness(kept: Kept) -> float:
        return sum(kept.nearness.get(name, 0) for name in changes) if changes else 1

    ranked = sorted(_stored(runs_dir, target), key=nearness)[::-1]
    return [candidate.trial for candidate in ranked[:MOST_INHERITED] if nearness(candidate)]


def bequeath(runs_dir: Path, target: str, kept: Sequence[Kept]) -> None:
    earlier: list[Kept] = []
    with passing_over(InputError):
        earlier = _stored(runs_dir, target)
    merged: dict[str, Kept] = {}
    for candidate in (*earlier, *kept):
        known = merged.pop(text := candidate.trial.text(), candidate)
        merged[text] = Kept(candidate.trial, known.nearness | candidate.nearness)
    write_record(_path(runs_dir, target), Corpus(SCHEMA, list(merged.values())[-5 * MOST_KEPT :]))
