"""A grid of cells to draw lines in, two by four braille dots to a cell. The dots are near square."""

from __future__ import annotations

import math

from flightdeck.widgets.line_view import Line, merged

_BITS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))
_BRAILLE = 0x2800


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
            already = max(0, ord(self.cells[row][column][0]) - _BRAILLE)
            self.cells[row][column] = (
                chr(_BRAILLE + (already | _BITS[int(y) % 4][int(x) % 2])),
                role,
            )

    def line(self, start: tuple[float, float], end: tuple[float, float], role: str) -> None:
        steps = min(math.ceil(math.dist(start, end)), 2 * (self.width + self.height)) or 1
        for step in range(steps + 1):
            self.dot(
                start[0] + (end[0] - start[0]) * step / steps,
                start[1] + (end[1] - start[1]) * step / steps,
                role,
            )

    def write(self, x: float, y: float, text: str, role: str) -> None:
        """Text goes over the dots, so write it last."""
        for index, letter in enumerate(text):
            if 0 <= x + 2 * index < self.width and 0 <= y < self.height:
                self.cells[int(y) // 4][int(x) // 2 + index] = (letter, role)

    def lines(self) -> list[Line]:
        return [merged(row) for row in self.cells]
