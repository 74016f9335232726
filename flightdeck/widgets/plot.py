"""A plot against time. It is drawn off the interface's thread, so keys never wait for it."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence

from flightdeck.widgets import plotter
from flightdeck.widgets.line_view import Line, LineView, merged
from flightdeck.widgets.plotter import LABEL_WIDTH, Chart


class Plot(LineView):
    """Shows a `Chart`."""

    chart: Chart | None = None
    cursor: float | None = None
    _drawn: Sequence[Line] = ()
    _drawing = _again = _stale = False

    def plot(self, chart: Chart, stale: bool = False) -> None:
        self.chart, self._stale, self._again = chart, stale, True
        if self.display and not self._drawing:
            self._drawing = True
            self.run_worker(self._draw())

    def on_resize(self) -> None:
        if self.chart:
            self.plot(self.chart, self._stale)

    async def _draw(self) -> None:
        loop = asyncio.get_running_loop()
        try:
            while self._again and self.chart:
                self._again = False
                self._drawn = await loop.run_in_executor(
                    plotter.THREAD, plotter.draw, self.chart, *self.size, self.app.no_color
                )
                self.point_at(self.cursor)
        finally:
            self._drawing = False

    def point_at(self, moment: float | None) -> None:
        self.cursor, lines = moment, self._drawn
        if self.chart and not any(len(each.known()) for each in self.chart.series):
            lines = [[("no data", "soft")]]
        elif self.chart and moment is not None:
            start, end = self.chart.span
            share = min(1.0, max(0.0, (moment - start) / max(end - start, 1e-9)))
            column = LABEL_WIDTH + round(share * (self.size.width - LABEL_WIDTH - 1))
            lines = [*(_crossed(line, column) for line in lines[:-1]), *lines[-1:]]
        self.show(lines, self._stale)


def _crossed(line: Line, column: int) -> Line:
    cells = [(letter, role) for text, role in line for letter in text]
    if column < len(cells):
        cells[column] = ("│", "strong")
    return merged(cells)
