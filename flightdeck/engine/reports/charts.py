"""Plots as inline SVG. They take their colours from the page's style."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from html import escape
from itertools import cycle, pairwise

import numpy as np
from attrs import frozen

from flightdeck.engine.files import printable
from flightdeck.engine.geo import Fence, Place
from flightdeck.engine.language import term, translated
from flightdeck.engine.logs.recording import Series, Span
from flightdeck.engine.messages import msg
from flightdeck.engine.scales import Array, limits, thinned, ticks

WIDTH, LEFT, RIGHT, TOP, BOTTOM = 900, 52, 12, 34, 24
STYLES = ("one", "two", "three")
SIDES = ("estimate", "truth", "achieved", "demanded", "good", "bad", "ground")
"""The names of lines that are words, and not a signal's or a vehicle's."""
FENCE_REACH = 8
"""How many times wider than the flight a fence may be, and still be shown whole."""
LETTER = 6.8
"""The width of a capital, for deciding whether a label fits."""


@frozen
class Limit:
    """A criterion's bound, drawn over the stretch in which it held."""

    name: str
    span: Span
    value: float


@frozen
class Marks:
    """What is marked on a plot's time axis."""

    modes: Sequence[tuple[float, str]] = ()
    faults: Sequence[tuple[Span, str]] = ()
    moments: Sequence[tuple[float, str]] = ()


class _Canvas:
    def __init__(self, height: int, across: tuple[float, float], up: tuple[float, float]) -> None:
        self.height, self.across, self.up = height, across, up
        self.parts: list[str] = []
        for value in ticks(*up, height // 45):
            self.line("grid", [across[0], across[1]], [value, value])
            self.label(LEFT - 5, self.y(value) + 4, f"{value:g}", "end")
        for value in ticks(*across, 14):
            self.line("grid", [value, value], [up[0], up[1]])
            self.label(self.x(value), height - 8, f"{value:g}", "middle")

    def x(self, value: float | Array) -> Array:
        return np.asarray(np.interp(value, self.across, (LEFT, WIDTH - RIGHT)))

    def y(self, value: float | Array) -> Array:
        return np.asarray(np.interp(value, self.up, (self.height - BOTTOM, TOP)))

    def line(self, style: str, xs: Sequence[float] | Array, ys: Sequence[float] | Array) -> None:
        points = zip(self.x(np.asarray(xs)).tolist(), self.y(np.asarray(ys)).tolist(), strict=True)
        if path := " ".join(f"{x:.1f},{y:.1f}" for x, y in points):
            self.parts.append(f'<path class="{style}" d="M{path}"/>')

    def label(
        self, x: float | Array, y: float | Array, text: str, anchor: str = "start", style: str = ""
    ) -> None:
        words = escape(printable(text))
        self.parts.append(
            f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" class="{style}">{words}</text>'
        )

    def dot(self, x: float, y: float, text: str) -> None:
        self.parts.append(f'<circle class="mark" cx="{self.x(x):.1f}" cy="{self.y(y):.1f}" r="4"/>')
        fits = self.x(x) + 7 + len(text) * LETTER < WIDTH
        self.label(self.x(x) + (7 if fits else -7), self.y(y) - 6, text, "start" if fits else "end")

    def legend(self, title: str, names: Sequence[str]) -> None:
        title = translated(title)
        self.label(LEFT, 11, title)
        x = LEFT + len(title) * LETTER + 20
        for style, name in zip(
            STYLES, (term(label) if label in SIDES else label for label in names), strict=False
        ):
            self.parts.append(f'<path class="{style}" d="M{x:.0f},7h22"/>')
            self.label(x + 27, 11, name)
            x += 45 + len(name) * LETTER

    def svg(self) -> str:
        return f'<svg viewBox="0 0 {WIDTH} {self.height}" role="img">{"".join(self.parts)}</svg>'


def _roomy(low: float, high: float) -> tuple[float, float]:
    return low - (high - low) * 0.08, high + (high - low) * 0.08


def time_chart(
    title: str,
    lines: Mapping[str, Series],
    span: Span,
    marks: Marks,
    bounds: Sequence[Limit] = (),
    moment: float | None = None,
) -> str:
    inside = [series.between(*span) for series in lines.values()]
    drawn = [thinned(series.t, series.v, 350) for series in inside]
    values = np.concatenate([*(array for _, array in drawn), [limit.value for limit in bounds]])
    canvas = _Canvas(210, limits(np.array(span)), _roomy(*limits(values, 2)))
    canvas.legend(title, list(lines))
    for during, name in marks.faults:
        left, right = canvas.x(during.start), canvas.x(during.end)
        canvas.parts.append(
            f'<rect class="fault" x="{left:.0f}" y="{TOP}" width="{right - left:.0f}" height="{210 - TOP - BOTTOM}"/>'
        )
        canvas.label(left + 3, 210 - BOTTOM - 4, name, style="alarm")
    ends = [*(at for at, _ in marks.modes[1:]), span.end]
    for (at, name), end in list(zip(marks.modes, ends, strict=False))[:300]:
        if end > span.start and at <= span.end:
            canvas.line("mode", [at, at], canvas.up)
            canvas.label(
                canvas.x(at) + 2, TOP - 5, name[: int((canvas.x(end) - canvas.x(at)) / LETTER)]
            )
    for limit in bounds:
        canvas.line("limit", list(limit.span), [limit.value, limit.value])
        canvas.label(
            canvas.x(limit.span.end) - 2, canvas.y(limit.value) - 3, limit.name, "end", "alarm"
        )
    for style, (array, v) in zip(STYLES, drawn, strict=False):
        canvas.line(style, array, v)
    for row, (at, name) in enumerate(marks.moments):
        canvas.line("limit", [at, at], canvas.up)
        canvas.label(canvas.x(at) - 3, TOP + 12 + row % 5 * 13, name, "end", "alarm")
    if moment is not None and np.isfinite(value := float(next(iter(lines.values())).at(moment))):
        canvas.dot(moment, value, msg("{moment:.1f} s", moment=moment))
    return canvas.svg()


def band_chart(title: str, sides: Mapping[str, Sequence[float]], band: tuple[float, float]) -> str:
    """One dot a flight, in the order in which they were flown, over a shaded band."""
    values = np.array([*band, *(value for side in sides.values() for value in side)])
    count = max(map(len, sides.values()))
    canvas = _Canvas(
        170, (0.5, count + 0.5), _roomy(float(values.min()) - 1e-6, float(values.max()))
    )
    canvas.legend(title, list(sides))
    top, bottom = canvas.y(band[1]), canvas.y(band[0])
    canvas.parts.append(
        f'<rect class="band" x="{LEFT}" y="{top:.1f}" width="{WIDTH - LEFT - RIGHT}" height="{bottom - top:.1f}"/>'
    )
    for style, side in zip(STYLES, sides.values(), strict=False):
        canvas.line(style, range(1, len(side) + 1), side)
        for place, value in enumerate(side, 1):
            canvas.dot(place, value, f"{value:.4g}" if count <= 8 else "")
    return canvas.svg()


def _map(places: Array, fences: Sequence[Fence]) -> tuple[_Canvas, float]:
    """With the metres to a pixel. `places` are rows of east and north, all of which it shows.

    North is up, and a metre is as long on both axes. A fence that is far wider than the flight is cut off.
    """
    height, outlines = 420, [np.array(fence.outline)[:, ::-1] for fence in fences]
    reach = FENCE_REACH * max(10.0, float(np.ptp(places, axis=0).max()))
    shown = [places, *(line for line in outlines if np.ptp(line, axis=0).max() < reach)]
    ranges = [_roomy(*limits(np.concatenate(shown)[:, axis], 4)) for axis in (0, 1)]
    sizes = (WIDTH - LEFT - RIGHT, height - TOP - BOTTOM)
    scale = max((high - low) / size for (low, high), size in zip(ranges, sizes, strict=True))
    across, up = (
        (sum(r) / 2 - scale * size / 2, sum(r) / 2 + scale * size / 2)
        for r, size in zip(ranges, sizes, strict=True)
    )
    canvas = _Canvas(height, across, up)
    for fence, line in zip(fences, outlines, strict=True):
        xs, ys = LEFT + (line[:, 0] - across[0]) / scale, TOP + (up[1] - line[:, 1]) / scale
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True))
        style = "fence excludes" if fence.excludes else "fence"
        window = f"{LEFT} {TOP} {sizes[0]} {sizes[1]}"
        canvas.parts.append(
            f'<svg x="{LEFT}" y="{TOP}" width="{sizes[0]}" height="{sizes[1]}" viewBox="{window}">'
            f'<path class="{style}" d="M{path}"/></svg>'
        )
    return canvas, scale


def paths_chart(
    title: str, paths: Sequence[tuple[str, Sequence[Place]]], fences: Sequence[Fence]
) -> str:
    """Many tracks, each with its style. The later lie on top."""
    rows = [np.array(places, float).reshape(-1, 2)[:, ::-1] for _, places in paths]
    canvas, _ = _map(np.concatenate([[[0.0, 0.0]], *rows]), fences)
    canvas.legend(title, [])
    for (style, _), pairs in zip(paths, rows, strict=True):
        canvas.line(style, pairs[:, 0], pairs[:, 1])
    canvas.dot(0, 0, term("home"))
    return canvas.svg()


def grid_chart(
    rows: Mapping[str, Sequence[tuple[Span, str, str]]],
    span: Span,
    marks: Sequence[tuple[float, str]],
) -> str:
    """A band of cells against time for each name. A cell is its stretch, its style and its tooltip."""
    left, pitch = LETTER * max(map(len, rows), default=0) * 0.9 + 10, 16
    bottom, parts = TOP + pitch * len(rows), []

    def x(at: float) -> float:
        return float(np.interp(at, span, (left, WIDTH - RIGHT)))

    for row, (name, cells) in enumerate(rows.items()):
        y = TOP + row * pitch
        parts.append(
            f'<text x="{left - 5:.0f}" y="{y + 11}" text-anchor="end">{escape(printable(name))}</text>'
        )
        parts += (
            f'<rect class="{style}" x="{x(start):.1f}" y="{y}" width="{max(1, x(end) - x(start)):.1f}" '
            f'height="{pitch - 2}"><title>{escape(printable(translated(tip)))}</title></rect>'
            for (start, end), style, tip in cells
        )
    for value in ticks(*span, 14):
        parts.append(
            f'<text x="{x(value):.0f}" y="{bottom + 14}" text-anchor="middle">{value:g}</text>'
        )
    for (at, name), (end, _) in pairwise([*marks, (span.end, "")]):
        words = escape(printable(translated(name)[: int((x(end) - x(at)) / LETTER)]))
        parts.append(f'<path class="mode" d="M{x(at):.1f},{TOP - 16}V{bottom}"/>')
        parts.append(f'<text x="{x(at) + 2:.0f}" y="{TOP - 5}">{words}</text>')
    return f'<svg viewBox="0 0 {WIDTH} {bottom + BOTTOM}" role="img">{"".join(parts)}</svg>'


def track_chart(
    tracks: Mapping[str, tuple[Series, Series]],
    points: Sequence[tuple[float, float, str]],
    marks: Marks,
    fences: Sequence[Fence],
) -> str:
    drawn = []
    for north, east in tracks.values():
        sampled = north.known().t[:: len(north) // 1200 + 1]
        pairs = np.column_stack([east.at(sampled), north.at(sampled)])
        drawn.append(pairs[np.isfinite(pairs).all(axis=1)])
    everything = np.concatenate([*drawn, [[east, north] for north, east, _ in points]])
    canvas, scale = _map(everything, fences)
    canvas.legend(
        msg("Track (m north against m east)"), list(tracks) * (len(tracks) <= len(STYLES))
    )
    for style, pairs in zip(cycle(STYLES), drawn, strict=False):
        canvas.line(style, pairs[:, 0], pairs[:, 1])
    north, east = next(iter(tracks.values()))
    faults = [
        (float(north.at(span.start)), float(east.at(span.start)), name)
        for span, name in marks.faults
    ]
    labelled: list[tuple[float, float]] = []
    for y, x, name in (*points, *faults):
        if np.isfinite(x + y) and not any(
            abs(x - a) < 30 * scale and abs(y - b) < 10 * scale for a, b in labelled
        ):
            labelled.append((x, y))
            canvas.dot(x, y, name)
    return canvas.svg()
