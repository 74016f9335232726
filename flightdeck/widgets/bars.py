"""The first and the last line of every screen."""

from __future__ import annotations

from textual.strip import Strip

from flightdeck.widgets.line_view import LineView, shortened

PLACES = {
    "fly": "Fly",
    "runs": "Runs",
    "manual": "Manual",
    "studies": "Studies",
    "coverage": "Coverage",
    "investigations": "Culprits",
}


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
        note, role = ("files changed: restart", "bad") if app.outdated else (self.note, self.role)
        roomy = len(note) + 76 <= self.size.width
        line = [(" flightdeck " if roomy else "", "strong")]
        for id_, name in PLACES.items():
            gap = " " if roomy or id_ == self.place else ""
            label = f" {app.keys.label(id_)} {name}{gap}"
            line.append((label, "badge" if id_ == self.place else "soft"))
        room = self.size.width - sum(len(text) for text, _ in line)
        note = shortened(note, room - 3)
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
            [] if "leave_pane" in self.hints else [(f" {keys.label('help')}", "key"), (" keys", "")]
        )
        line: list[tuple[str, str]] = []
        for id_, does in self.hints.items():
            pair = [(f" {keys.label(id_) if id_ in keys.keys else id_}", "key"), (f" {does} ", "")]
            if sum(len(text) for text, _ in (*line, *pair, *ending)) <= self.size.width:
                line += pair
        self.lines = [line + ending]
        return super().render_line(y)
