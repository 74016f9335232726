"""The track from above, north up, with home and the targets."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise

from flightdeck.widgets.braille_canvas import BrailleCanvas
from flightdeck.widgets.line_view import LineView

Place = tuple[float, float]
ARROWS = "↑↗→↘↓↙←↖"
LEAST_METRES = 12.0


class TrackMap(LineView):
    """The map."""

    def draw(
        self,
        track: Sequence[Place],
        here: Place,
        yaw: float,
        targets: Sequence[Place],
        stale: bool = False,
    ) -> None:
        dots = BrailleCanvas(*self.size)
        if min(dots.width, dots.height) < 8:
            self.show([])
            return
        flown, aims = (
            [each for each in places if math.hypot(*each) < 1e7]
            for places in ((*track, here), targets)
        )
        norths, easts = zip((0.0, 0.0), *flown, *aims, strict=True)
        needed = max(
            max(max(v) - min(v), LEAST_METRES) / (size - 6)
            for v, size in ((norths, dots.height), (easts, dots.width))
        )
        scale = 1.5 ** math.ceil(math.log(needed, 1.5))  # in steps, so that the map keeps still
        north, east = (
            round((max(v) + min(v)) / 2 / scale / 4) * scale * 4 for v in (norths, easts)
        )

        def at(place: Place) -> Place:
            x, y = dots.middle
            return x + (place[1] - east) / scale, y - (place[0] - north) / scale

        for start, end in pairwise(map(at, flown)):
            dots.line(start, end, "one")
        for number, target in enumerate(aims, 1):
            dots.write(*at(target), str(number) if 1 < len(aims) < 10 else "+", "two")
        dots.write(*at((0, 0)), "H", "three")
        if flown[-1:] == [here]:
            dots.write(
                *at(here), ARROWS[round(yaw / 45) % 8] if math.isfinite(yaw) else "●", "good"
            )
        self.entitle(f"track, {scale * dots.width:.0f} m wide")
        self.show(dots.lines(), stale)
