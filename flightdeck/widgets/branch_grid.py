"""A sweep's faults against time. Each cell is the most telling branch of its stretch."""

from __future__ import annotations

from collections.abc import Sequence

from flightdeck.engine.language import translated
from flightdeck.engine.studies.sweep.findings import SHADES, by_fault, shade_of
from flightdeck.engine.studies.sweep.record import FlownBranch, Sweep
from flightdeck.widgets.line_view import Line, LineView, merged, shortened

CELLS = {
    "ample": ("▓", "good"),
    "less": ("▒", "good"),
    "narrow": ("!", "odd"),
    "failing": ("✗", "bad"),
    "unproven": ("?", "soft"),
}
"""A sign and a role for each shade, so that none is told by colour alone."""
WIDEST_NAME = 24


class BranchGrid(LineView):
    """It has a cursor, which stands on a branch."""

    def __init__(self, title: str, *, id: str) -> None:
        super().__init__(title, id=id)
        self._sweep: Sweep | None = None
        self._rows: dict[str, list[FlownBranch]] = {}
        self._row, self._at = 0, 0.0

    def fill(self, sweep: Sweep, branches: Sequence[FlownBranch]) -> None:
        self._sweep, self._rows = sweep, by_fault(branches)
        self.move(0, 0)

    @property
    def row(self) -> list[FlownBranch]:
        return list(self._rows.values())[self._row] if self._rows else []

    @property
    def chosen(self) -> FlownBranch | None:
        cells = self._cells(self.row)
        return cells[min(cells, key=lambda x: abs(x - self._column(self._at)))] if cells else None

    def move(self, down: int, right: int) -> None:
        self._row = max(0, min(len(self._rows) - 1, self._row + down))
        if right and (branch := self.chosen):
            cells = self._cells(self.row)
            columns = sorted(cells)
            place = columns.index(self._column(branch.at)) + right
            self._at = cells[columns[max(0, min(len(columns) - 1, place))]].at
        self.on_resize()

    def go_to(self, fault: str, at: float) -> None:
        self._row, self._at = list(self._rows).index(fault), at
        self.on_resize()

    @property
    def _left(self) -> int:
        return min(WIDEST_NAME, max(map(len, self._rows), default=0)) + 1

    def _column(self, at: float) -> int:
        assert self._sweep
        (start, end), width = self._sweep.span, max(1, self.size.width - self._left)
        return max(0, min(width - 1, int((at - start) / max(end - start, 0.1) * width)))

    def _cells(self, row: Sequence[FlownBranch]) -> dict[int, FlownBranch]:
        sweep = self._sweep
        ranked = (
            sorted(row, key=lambda b: (SHADES.index(shade_of(sweep, b)), b.outside))
            if sweep
            else []
        )
        return {self._column(branch.at): branch for branch in ranked}

    def on_resize(self) -> None:
        if not (self._sweep and self._rows):
            self.show([])
            return
        height = max(1, self.size.height - 2)
        first = max(0, min(self._row - height // 2, len(self._rows) - height))
        rows = [
            self._line(*pair, index)
            for index, pair in enumerate(self._rows.items())
            if first <= index < first + height
        ]
        start, end = self._sweep.span
        times = [
            (at, f"{at:.0f} s") for at in (start + (end - start) * part / 6 for part in range(6))
        ]
        phases = [(phase.at, translated(phase.label)) for phase in self._sweep.phases]
        self.show([self._ruler(phases), *rows, self._ruler(times)])

    def _ruler(self, marks: Sequence[tuple[float, str]]) -> Line:
        text = ""
        for at, label in marks:
            text = text[: self._column(at)].ljust(self._column(at)) + f"╷{label}"
        return [(" " * self._left + text[: self.size.width - self._left], "soft")]

    def _line(self, fault: str, row: Sequence[FlownBranch], index: int) -> Line:
        assert self._sweep
        chosen = self.chosen if index == self._row else None
        cells = [(" ", "")] * (self.size.width - self._left)
        for column, branch in self._cells(row).items() if cells else ():
            sign, role = CELLS[shade_of(self._sweep, branch)]
            cells[column] = ("◆", "strong") if branch is chosen else (sign, role)
        name = shortened(fault, self._left - 1).ljust(self._left)
        return [(name, "strong" if chosen else ""), *merged(cells)]
