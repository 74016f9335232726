"""The first and the last line of every screen."""

from __future__ import annotations

from textual.strip import Strip

from flightdeck.engine.language import term, translated
from flightdeck.engine.messages import msg
from flightdeck.widgets.line_view import LineView, shortened

PLACES = {
    "fly": msg("Fly"),
    "runs": msg("Runs"),
    "manual": msg("Manual"),
    "studies": msg("Studies"),
    "coverage": msg("Coverage"),
    "investigations": msg("Culprits"),
    "sweeps": msg("Sweeps"),
}
BESIDE_PLACES = 40
"""Columns for the title, the keys and the gaps."""


class TitleBar(LineView):
    """The first line."""

    def __init__(self, place: str) -> None:
        super().__init__(classes="bar")
        self.place, self.note, self.role = place, "", "soft"

    def remark(self, note: str, role: str = "soft") -> None:
        if (note, role) != (self.note, self.role):
            self.note, self.role = note, role
            self.refresh()

    def render_line(self, y: int) -> Strip:
        app = self.app
        note, role = (
            (msg("files changed: restart"), "bad") if app.outdated else (self.note, self.role)
        )
        note, places = translated(note), {id_: term(name) for id_, name in PLACES.items()}
        roomy = len(note) + len("".join(places.values())) + BESIDE_PLACES <= self.size.width
        line = [(" flightdeck " if roomy else "", "strong")]
        for id_, name in places.items():
            gap = " " if roomy or id_ == self.place else ""
            label = f" {app.keys.label(id_)} {name}{gap}"
            line.append((label, "badge" if id_ == self.place else "soft"))
        room = self.size.width - sum(len(text) for text, _ in line)
        # A run's id differs from the others at its end.
        note = shortened(note, room - 3) if " " in note else shortened(note[::-1], room - 3)[::-1]
        self.lines = [[*line, (f" {note} ".rjust(room), role)]]
        return super().render_line(y)


class KeyBar(LineView):
    """The keys that matter now, as far as they fit. Help always does."""

    def __init__(self, **hints: str) -> None:
        """By an action's id, or by the key itself."""
        super().__init__(classes="bar")
        self.hints = hints

    def offer(self, hints: dict[str, str]) -> None:
        if hints != self.hints:
            self.hints = hints
            self.refresh()

    def render_line(self, y: int) -> Strip:
        keys = self.app.keys
        ending = (
            []
            if "leave_pane" in self.hints
            else [(f" {keys.label('help')}", "key"), (f" {term('keys')}", "")]
        )
        line: list[tuple[str, str]] = []
        for id_, does in self.hints.items():
            pair = [
                (f" {keys.label(id_) if id_ in keys.keys else id_}", "key"),
                (f" {term(does)} ", ""),
            ]
            if sum(len(text) for text, _ in (*line, *pair, *ending)) <= self.size.width:
                line += pair
        self.lines = [line + ending]
        return super().render_line(y)
