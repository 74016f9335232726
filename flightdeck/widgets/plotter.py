"""The one place that calls plotext.

Its figure is global, and one NaN or a huge value on a fixed axis aborts the whole process. So all
data is filtered and clamped here, and every plot is drawn by one thread.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import plotext
from attrs import frozen

from flightdeck.engine.logs.recording import Series
from flightdeck.engine.scales import HUGE, limits, thinned, ticks
from flightdeck.widgets.ink import Line, merged

THREAD = ThreadPoolExecutor(1, "plots")
ROLES = {"1": "one", "2": "two", "3": "bad"}
LABEL_WIDTH = 6
_CELLS = re.compile(r"\x1b\[38;5;(\d+)m([^\x1b]*)|\x1b\[[\d;]*m|([^\x1b]+)")


@frozen(eq=False)
class Chart:
    series: Sequence[Series]
    span: tuple[float, float]
    least_range: float = 2.0
    bounds: Sequence[tuple[float, float, float]] = ()
    """Limits: from, to, value."""


def draw(chart: Chart, width: int, height: int, plain: bool = False) -> list[Line]:
    """`plain` tells the second series from the first by its marker, for want of colour."""
    if width < LABEL_WIDTH + 6 or height < 3:
        return []
    start, end = limits(np.array(chart.span))
    inside = [each.between(start, end) for each in chart.series[:2]]
    drawn = [thinned(each.t, each.v, width) for each in inside]
    bounds = [each for each in chart.bounds if abs(each[2]) < HUGE]
    low, high = limits(
        np.concatenate([*(v for _, v in drawn), [each[2] for each in bounds]]), chart.least_range
    )
    low, high = low - (high - low) * 0.04, high + (high - low) * 0.04
    figure = plotext.figure
    plotext.terminal.limit(False, False)
    figure.clear()
    figure.plot_size(width, height)
    figure.theme("colorless")
    figure.axes(False)
    # plotext sees only numbers from 0 to 1.
    lines = [
        (t, v, n, "•" if plain and n == 2 else "braille")
        for n, (t, v) in reversed(list(enumerate(drawn, 1)))
    ]
    lines += [(np.array(each[:2]), np.full(2, each[2]), 3, "·") for each in bounds]
    for t, v, colour, symbol in [(np.array([start]), np.array([low]), 3, " "), *lines]:
        if len(t):
            xs, ys = (
                np.interp(t, (start, end), (0, 1)).tolist(),
                np.interp(v, (low, high), (0, 1)).tolist(),
            )
            figure.draw(
                figure.signal(
                    xs, ys, marker=plotext.marker(symbol, plotext.pixel(foreground=colour))
                ).lines()
            )
    across, up = (
        ticks(start, end, max(2, width // 8)),
        ticks(low, high, max(3, min(6, height // 2))) or [low],
    )
    figure.ruler("x").lim(0, 1).ticks(
        [_share(each, start, end) for each in across], [f"{each:g}" for each in across]
    )
    figure.ruler("y").lim(0, 1).ticks(
        [_share(each, low, high) for each in up], [_label(each) for each in up]
    )
    return [
        merged(
            (inked or bare, ROLES.get(colour, "soft"))
            for colour, inked, bare in _CELLS.findall(row)
            if inked or bare
        )
        for row in figure.build().string().split("\n")[:height]
    ]


def _share(value: float, low: float, high: float) -> float:
    return min(1.0, max(0.0, (value - low) / (high - low)))


def _label(value: float) -> str:
    text = f"{value:.5g}"
    return f"{text if len(text) < LABEL_WIDTH else f'{value:.0e}'.replace('e+', 'e')[: LABEL_WIDTH - 1]} ".rjust(
        LABEL_WIDTH
    )
