"""The one place that calls plotext.

Its figure is global, and one NaN or a huge value on a fixed axis aborts the whole process. So all
data is filtered and clamped here, and every plot is drawn by one thread.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import plotext
from attrs import frozen

from flightdeck.engine.logs.recording import Series
from flightdeck.engine.scales import HUGE, Array, limits, thinned, ticks
from flightdeck.widgets.line_view import Line, merged

THREAD = ThreadPoolExecutor(1, "plots")
ROLES = {"1": "one", "2": "two", "3": "bad"}
LABEL_WIDTH = 6
_CELLS = re.compile(r"\x1b\[38;5;(\d+)m([^\x1b]*)|\x1b\[[\d;]*m|([^\x1b]+)")


Limits = tuple[float, float]


@frozen(eq=False)
class Chart:
    """What a plot shows: its series and its ranges."""

    series: Sequence[Series]
    span: tuple[float, float]
    least_range: float = 2.0
    bounds: Sequence[tuple[float, float, float]] = ()
    """Limits: from, to, value."""


def draw(chart: Chart, width: int, height: int, plain: bool = False) -> list[Line]:
    """`plain` tells the second series from the first by its marker, for want of colour."""
    if width < LABEL_WIDTH + 6 or height < 3:
        return []
    across = limits(np.array(chart.span))
    curves = _curves(chart, across, width, plain)
    low, high = limits(np.concatenate([[], *(each.v for each in curves)]), chart.least_range)
    up = low - (high - low) * 0.04, high + (high - low) * 0.04
    anchor = _Curve(np.array(across[:1]), np.array(up[:1]), 3, " ")  # an empty figure has no axes
    rows = _plotted([anchor, *curves], across, up, width, height)
    return [_line(each) for each in rows[:height]]


class _Curve(NamedTuple):
    t: Array
    v: Array
    colour: int
    """A key of ROLES."""
    marker: str


def _curves(chart: Chart, across: Limits, width: int, plain: bool) -> list[_Curve]:
    """In the order in which they are drawn."""
    curves: list[_Curve] = []
    for number, series in enumerate(chart.series[:2], 1):
        inside, marker = series.between(*across), "•" if plain and number == 2 else "braille"
        curves.insert(0, _Curve(*thinned(inside.t, inside.v, width), number, marker))
    for start, end, value in chart.bounds:
        if abs(value) < HUGE:
            curves.append(_Curve(np.array([start, end]), np.full(2, value), 3, "·"))
    return [each for each in curves if len(each.t)]


def _plotted(
    curves: Sequence[_Curve], across: Limits, up: Limits, width: int, height: int
) -> list[str]:
    figure = plotext.figure
    plotext.terminal.limit(False, False)
    figure.clear()
    figure.plot_size(width, height)
    figure.theme("colorless")
    figure.axes(False)
    for t, v, colour, symbol in curves:
        marker = plotext.marker(symbol, plotext.pixel(foreground=colour))
        figure.draw(figure.signal(_shares(t, across), _shares(v, up), marker=marker).lines())
    times = ticks(*across, max(2, width // 8))
    values = ticks(*up, max(3, min(6, height // 2))) or [up[0]]
    figure.ruler("x").lim(0, 1).ticks(_shares(times, across), [f"{each:g}" for each in times])
    figure.ruler("y").lim(0, 1).ticks(_shares(values, up), [_label(each) for each in values])
    return str(figure.build().string()).split("\n")


def _line(row: str) -> Line:
    cells = _CELLS.findall(row)
    return merged(
        (inked or bare, ROLES.get(colour, "soft")) for colour, inked, bare in cells if inked or bare
    )


def _shares(values: Array | list[float], ends: Limits) -> list[float]:
    """plotext sees only numbers from 0 to 1."""
    return list(np.interp(values, ends, (0, 1)).tolist())


def _label(value: float) -> str:
    text = f"{value:.5g}"
    if len(text) >= LABEL_WIDTH:
        text = f"{value:.0e}".replace("e+", "e")[: LABEL_WIDTH - 1]
    return f"{text} ".rjust(LABEL_WIDTH)
