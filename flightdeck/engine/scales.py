"""Round ticks and thinned samples, for every kind of plot."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
HUGE = 1e12


def limits(values: Array, least_range: float = 1.0) -> tuple[float, float]:
    """A finite range that holds the values."""
    finite = np.clip(values[np.isfinite(values)], -HUGE, HUGE)
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
    pad = max(0.0, max(least_range, abs(high) * 1e-6) - (high - low)) / 2
    return low - pad, high + pad


def ticks(low: float, high: float, most: int) -> list[float]:
    rough = (high - low) / max(most, 1)
    power = 10 ** math.floor(math.log10(rough))
    step = next(each * power for each in (1, 2, 5, 10) if each * power >= rough)
    return [
        each * step
        for each in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    ]


def thinned(t: Array, v: Array, buckets: int) -> tuple[Array, Array]:
    """Finite samples only, and of those each bucket's least and greatest, so no peak is lost."""
    finite = np.isfinite(t) & np.isfinite(v)
    t, v = t[finite], np.clip(v[finite], -HUGE, HUGE)
    if len(t) <= 2 * buckets:
        return t, v
    size = -(-len(v) // buckets)
    rows = np.pad(v, (0, -len(v) % size), mode="edge").reshape(-1, size)
    extremes = (
        np.sort(np.column_stack([rows.argmin(1), rows.argmax(1)]))
        + np.arange(len(rows))[:, None] * size
    )
    keep = np.minimum([0, *extremes.ravel(), len(v) - 1], len(v) - 1)
    return t[keep], v[keep]
