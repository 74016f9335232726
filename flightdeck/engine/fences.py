"""How far a vehicle is from all its fences: those that were uploaded, and those that parameters set."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flightdeck.engine.geo import Fence, Place

DISTANCE = "true.fence_distance"
PARAMETERS = (
    "FENCE_ENABLE", "FENCE_TYPE", "FENCE_RADIUS", "FENCE_ALT_MAX", "GF_MAX_HOR_DIST", "GF_MAX_VER_DIST",
)  # fmt: skip
_CEILING, _CIRCLE = 1, 2
"""Bits of FENCE_TYPE."""
_ANY_INCLUSION = 2
"""The bit of FENCE_OPTIONS with which being inside one inclusion fence is enough."""


class Bounds(NamedTuple):
    """All that confines a vehicle at one moment."""

    uploaded: Sequence[Fence]
    param: Callable[[str, float], float]
    """Takes a name and a default."""
    home: Place = (0.0, 0.0)
    home_height: float = 0.0
    flies: bool = True

    def clearance(
        self, places: NDArray[np.float64], heights: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """Metres from each point to the nearest edge or ceiling. Negative outside, and infinite without a fence."""
        param = self.param
        inside = [fence.clearance(places) for fence in self.uploaded if not fence.excludes]
        if inside and int(param("FENCE_OPTIONS", 0.0)) & _ANY_INCLUSION:
            inside = [np.max(inside, axis=0)]
        limits = inside + [fence.clearance(places) for fence in self.uploaded if fence.excludes]
        kinds = int(param("FENCE_TYPE", 0.0)) if param("FENCE_ENABLE", 0.0) else 0
        radius = param("FENCE_RADIUS" if kinds & _CIRCLE else "GF_MAX_HOR_DIST", 0.0)
        ceiling = param("FENCE_ALT_MAX" if kinds & _CEILING else "GF_MAX_VER_DIST", 0.0)
        if radius > 0:
            limits.append(Fence([self.home], radius).clearance(places))
        if ceiling and self.flies and param("FENCE_ALT_MAX_TP", 1.0) == 1:
            limits.append(ceiling + self.home_height - heights)
        return np.asarray(np.min([np.full(len(places), math.inf), *limits], axis=0))
