"""A grid of cells to draw lines in, two by four braille dots to a cell. The dots are near square."""

from __future__ import annotations

import math

from flightdeck.widgets.line_view import Line, merged

BITS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))
BRAILLE = 0x2800


class BrailleCanvas:
    """Takes dots, lines and text, and gives rows of characters."""

    def __init__(self, columns: int, rows: int) -> None:
        self.width, self.height = columns * 2, rows * 4
        self.middle = (columns // 2 * 2 + 0.5, rows // 2 * 4 + 1.5)
        """Inside a cell, so that a mark there does not flicker between two."""
        self.cells = [[(" ", "")] * columns for _ in range(rows)]

    def dot(self, x: float, y: float, role: str) -> None:
        if 0 <= x < self.width and 0 <= y < self.height:
            row, column = int(y) // 4, int(x) // 2
            already = max(0, ord(self.cells[row][column][0]) - BRAILLE)
            self.cells[row][column] = (
                chr(BRAILLE + (already | BITS[int(y) % 4][int(x) % 2])),
                role,
            )

    def line(self, start: tuple[float, float], end: tuple[float, float], role: str) -> None:
        """Only its part inside the grid is walked, however far the rest reaches."""
        (x, y), first, last = start, 0.0, 1.0
        across, down = end[0] - x, end[1] - y
        for origin, run, size in ((x, across, self.width), (y, down, self.height)):
            if run:
                enters, leaves = sorted((-origin / run, (size - origin) / run))
                first, last = max(first, enters), min(last, leaves)
            elif not 0 <= origin < size:
                return
        steps = math.ceil(math.hypot(across, down) * (last - first)) or 1
        for step in range(steps + 1 if first <= last else 0):
            share = first + (last - first) * step / steps
            self.dot(x + across * share, y + down * share, role)

    def write(self, x: float, y: float, text: str, role: str) -> None:
        """Text goes over the dots, so write it last."""
        for index, letter in enumerate(text):
            if 0 <= x + 2 * index < self.width and 0 <= y < self.height:
                self.cells[int(y) // 4][int(x) // 2 + index] = (letter, role)

    def lines(self) -> list[Line]:
        return [merged(row) for row in self.cells]
