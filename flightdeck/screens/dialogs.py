"""Small dialogs: confirm, ask, pick, help."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static
from textual.widgets.option_list import Option

from flightdeck.actions import ACTIONS
from flightdeck.engine.errors import FlightdeckError
from flightdeck.engine.files import printable
from flightdeck.keymap import Keymap


class Dialog(ModalScreen[None]):
    """A box over the screen, which Esc closes."""

    BINDINGS: ClassVar[list[BindingType]] = [("escape", "close", "cancel")]

    def frame(self, title: str, keys: str) -> Vertical:
        frame = Vertical()
        frame.border_title, frame.border_subtitle = title, keys
        return frame

    def action_close(self) -> None:
        if self.is_current:
            self.dismiss()


class Confirm(Dialog):
    """Only `y` says yes: Enter is too easily pressed twice."""

    DEFAULT_CLASSES = "-danger"
    BINDINGS: ClassVar[list[BindingType]] = [
        ("y", "agree", "yes"),
        ("n", "close", "no"),
    ]

    def __init__(self, heading: str, question: str, then: Callable[[], object]) -> None:
        super().__init__()
        self.heading, self.question, self.then = heading, question, then

    def action_agree(self) -> None:
        self.action_close()
        self.then()

    def compose(self) -> ComposeResult:
        with self.frame(self.heading, "y yes · n no"):
            yield Static(printable(self.question), markup=False)


class Ask(Dialog):
    """Asks for a line. While `use` raises, the problem is shown and the question stays."""

    def __init__(
        self, heading: str, question: str, default: str, use: Callable[[str], object]
    ) -> None:
        super().__init__()
        self.heading, self.question, self.default, self.use = heading, question, default, use

    def compose(self) -> ComposeResult:
        with self.frame(self.heading, "enter accept · esc cancel"):
            yield Static(self.question, markup=False)
            yield steady(Input(self.default, classes="line"))
            yield Static(id="problem", markup=False)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        try:
            self.use(event.value.strip())
        except FlightdeckError as error:
            problem = f"{error.where} {error.problem}. {error.remedy}".strip()
            self.query_one("#problem", Static).update(printable(problem))
        else:
            self.action_close()


class Pick(Dialog):
    """A list that typing narrows."""

    BINDINGS: ClassVar[list[BindingType]] = [
        ("down", "move(1)", "next"),
        ("up", "move(-1)", "previous"),
    ]

    def __init__(
        self, heading: str, choices: Mapping[str, str], then: Callable[[str], object]
    ) -> None:
        """Each choice with a line about it."""
        super().__init__()
        self.heading, self.choices, self.then = heading, choices, then

    def compose(self) -> ComposeResult:
        with self.frame(self.heading, "type to narrow · enter choose · esc cancel"):
            yield steady(Input(classes="line"))
            yield OptionList()

    def on_mount(self) -> None:
        self._narrow("")

    def on_input_changed(self, event: Input.Changed) -> None:
        self._narrow(event.value)

    def _matching(self, typed: str) -> list[str]:
        typed = typed.strip().lower()
        found = [name for name in self.choices if typed in name.lower()]
        return sorted(
            found, key=lambda name: (name.lower() != typed, not name.lower().startswith(typed))
        )

    def _narrow(self, typed: str) -> None:
        names, options = self._matching(typed)[:200], self.query_one(OptionList)
        width = max(map(len, names), default=0) + 2
        options.set_options(
            Option(
                Text.assemble(printable(name).ljust(width), (printable(self.choices[name]), "dim")),
                name,
            )
            for name in names
        )
        options.highlighted = 0 if names else None

    def action_move(self, by: int) -> None:
        options = self.query_one(OptionList)
        (options.action_cursor_down if by > 0 else options.action_cursor_up)()

    def on_input_submitted(self) -> None:
        if option := self.query_one(OptionList).highlighted_option:
            self._choose(option)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self._choose(event.option)

    def _choose(self, option: Option) -> None:
        self.action_close()
        self.then(option.id or "")


class Help(Dialog):
    """The list of keys."""

    BINDINGS: ClassVar[list[BindingType]] = [("question_mark,q", "close", "close")]

    def __init__(self, keys: Keymap, scopes: Sequence[str]) -> None:
        super().__init__()
        self.keys, self.scopes = keys, scopes

    def compose(self) -> ComposeResult:
        text = Text()
        for scope in self.scopes:
            rows = [(self.keys.label(each.id, True), each.does, each.id) for each in ACTIONS[scope]]
            rows += [
                (key, f"your procedure {name}", "")
                for key, name in self.keys.procedures.items()
                if scope == "flight"
            ]
            text.append(f"{scope.capitalize()}\n", "bold")
            for keys, does, id_ in rows:
                text.append(f" {keys:<19} ", "bold")
                text.append(printable(does).ljust(42))
                text.append(f"{id_}\n", "dim")
        text.rstrip()
        with (
            self.frame("Keys, and their names in keymap.toml", "↑↓ scroll · esc close"),
            VerticalScroll(),
        ):
            yield Static(text)


def steady(field: Input) -> Input:
    """A blinking cursor is traffic on a slow line."""
    field.cursor_blink = False
    return field
