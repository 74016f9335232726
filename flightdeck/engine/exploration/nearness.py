"""How near the flights of all vehicles came to each change that has no finding."""

from __future__ import annotations

from collections.abc import Iterable

from flightdeck.engine.exploration.record import Approach, Nearness, Unshown
from flightdeck.engine.exploration.search import Search

_ORDER = list(Nearness)


def unshown_changes(searches: Iterable[Search]) -> list[Unshown]:
    """The nearest misses first."""
    seen: dict[tuple[str, str], list[tuple[Nearness, int, Approach]]] = {}
    for search in searches:
        for piece in search.range.pieces:
            for change in (change for change in piece.changes if not piece.finding_for(change)):
                approach = search.progress.approaches.get(change.key, Approach())
                is_counted = bool(change.new.function) and change.path in search.builds.counted
                nearness, flights = _nearness(approach) if is_counted else (Nearness.NOT_COUNTED, 0)
                own = seen.setdefault((change.name, change.path), [])
                own += (
                    [(nearness, flights, approach)]
                    if all(approach is not one[2] for one in own)
                    else []
                )
    found = []
    for (name, file), of_each_vehicle in seen.items():
        nearness, flights, approach = max(of_each_vehicle, key=lambda one: _ORDER.index(one[0]))
        aimed = sum(one[2].aimed for one in of_each_vehicle)
        stopped_by = (
            approach.stopped_by if nearness in (Nearness.NOT_ENTERED, Nearness.ENTERED) else ""
        )
        found.append(Unshown(name, file, nearness, aimed, flights, stopped_by))
    return sorted(found, key=lambda change: -_ORDER.index(change.nearness))


def _nearness(approach: Approach) -> tuple[Nearness, int]:
    """With the number of flights that came so near."""
    stages = (
        (Nearness.PARTED, approach.parted),
        (Nearness.RAN, approach.ran),
        (Nearness.ENTERED, approach.entered),
    )
    farthest = Nearness.NOT_ENTERED if approach.is_built else Nearness.NOT_BUILT
    return next((stage for stage in stages if stage[1]), (farthest, 0))
