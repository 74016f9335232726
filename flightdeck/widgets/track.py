"""The map: the track from above, north up, with the mission and the fence that the vehicle holds."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from flightdeck.engine.geo import Place
from flightdeck.engine.logs.plans import Plan
from flightdeck.engine.messages import msg
from flightdeck.widgets.braille_canvas import BrailleCanvas
from flightdeck.widgets.line_view import LineView

ARROWS = "↑↗→↘↓↙←↖"
LEAST_METRES = 12.0
MOST_ZOOMS = 12
SMALL = 50
"""Columns."""


class Companion(NamedTuple):
    """Another vehicle of the flight. Its track ends where it is, and counts from its `home`."""

    name: str
    home: Place
    track: Sequence[Place]

    @property
    def places(self) -> list[Place]:
        return [(self.home[0] + north, self.home[1] + east) for north, east in self.track]


class MapScene(NamedTuple):
    """All that is on the map at one moment."""

    track: Sequence[Place]
    here: Place
    yaw: float
    plan: Plan = Plan()
    active: float = math.nan
    """The number of the mission's item that is being flown."""
    targets: Sequence[Place] = ()
    """Of `goto` steps."""
    faint: Sequence[Sequence[Place]] = ()
    """The rest of the flight, and another flight."""
    companions: Sequence[Companion] = ()
    failing: Sequence[Sequence[Place]] = ()
    """The tracks of a sweep's branches that failed."""


class TrackMap(LineView):
    """It shows everything, until it is zoomed. Then it follows the aircraft."""

    zoom = 0
    scene: MapScene | None = None

    def zoom_by(self, steps: int) -> None:
        self.zoom = max(-2, min(MOST_ZOOMS, self.zoom + steps))
        self.on_resize()

    def on_resize(self) -> None:
        if self.scene:
            self.draw(self.scene, self.stale)

    def draw(self, scene: MapScene, stale: bool = False) -> None:
        self.scene, dots = scene, BrailleCanvas(*self.size)
        if min(dots.width, dots.height) < 8:
            self.show([])
            return
        route, fences = _sane(list(scene.plan.waypoints.values())), scene.plan.fences
        faint, flown = list(map(_sane, scene.faint)), _sane([*scene.track, scene.here])
        others = [_sane(companion.places) for companion in scene.companions]
        paths = [
            *((place, "faint") for place in faint),
            *((_sane(track), "bad") for track in scene.failing),
            *((other, "three") for other in others),
            (route, "soft"),
            *((_sane(fence.outline), "bad" if fence.excludes else "odd") for fence in fences),
            (flown, "one"),
        ]
        # A fence is often far wider than the flight, which on a small map would shrink to a dot.
        framed = (
            [path for path, _ in paths]
            if self.size.width > SMALL
            else [*faint, *others, route, flown]
        )
        places = [(0.0, 0.0), *chain(*framed), *_sane(scene.targets)]
        at, scale = self._projection(dots, places, scene.here)
        for path, role in paths:
            for start, end in pairwise(map(at, path)):
                dots.line(start, end, role)
        for place, text, role in _labels(scene):
            if _sane([place]):
                dots.write(*at(place), text, role)
        metres = scale * dots.width
        width = f"{metres / 1000:.1f} km" if metres >= 1000 else f"{metres:.0f} m"
        on_mission = scene.plan.waypoints and scene.active > 0
        self.entitle(
            msg("{width} wide, item {active:g}", width=width, active=scene.active)
            if on_mission
            else msg("{width} wide", width=width)
        )
        self.show(dots.lines(), stale)

    def _projection(
        self, dots: BrailleCanvas, places: Sequence[Place], here: Place
    ) -> tuple[Callable[[Place], Place], float]:
        """With the metres to a dot."""
        norths, easts = zip(*places, strict=True)
        needed = max(
            max(max(v) - min(v), LEAST_METRES) / (size - 6)
            for v, size in ((norths, dots.height), (easts, dots.width))
        )
        # In steps, so that the map keeps still.
        scale = 1.25 ** math.ceil(math.log(needed, 1.25)) / 2**self.zoom
        middle = [(max(v) + min(v)) / 2 for v in (norths, easts)]
        centre = here if self.zoom > 0 and _sane([here]) else middle
        north, east = (round(coordinate / scale / 4) * scale * 4 for coordinate in centre)
        x, y = dots.middle
        return lambda place: (x + (place[1] - east) / scale, y - (place[0] - north) / scale), scale


def _sane(places: Sequence[Place]) -> list[Place]:
    return [place for place in places if math.hypot(*place) < 1e7]


def _labels(scene: MapScene) -> Iterator[tuple[Place, str, str]]:
    """The later lie on top."""
    waypoints = scene.plan.waypoints
    yield from ((target, "+", "two") for target in scene.targets)
    yield from ((place, "R", "three") for place in scene.plan.rally)
    yield from ((place, str(number), "two") for number, place in waypoints.items())
    yield (0, 0), "H", "three"
    yield from (
        (at, f"●{companion.name}", "three")
        for companion in scene.companions
        for at in companion.places[-1:]
    )
    if scene.active in waypoints:
        yield waypoints[int(scene.active)], f"[{scene.active:g}]", "key"
    yield scene.here, ARROWS[round(scene.yaw / 45) % 8] if math.isfinite(scene.yaw) else "●", "good"
