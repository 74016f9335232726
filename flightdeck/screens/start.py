"""Choose firmware, a model and perhaps a scenario, and launch."""

from __future__ import annotations

import asyncio
import importlib
from typing import TYPE_CHECKING, ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import OptionList

from flightdeck.engine.files import printable
from flightdeck.engine.outcomes import Tier
from flightdeck.screens import Page
from flightdeck.screens.dialogs import Pick
from flightdeck.widgets.bars import KeyBar, TitleBar
from flightdeck.widgets.line_view import LineView, wrapped

if TYPE_CHECKING:
    from flightdeck.engine.live.choices import Choices
    from flightdeck.engine.spec.scenario.model import Scenario

BY_HAND = "Fly by hand"
LISTS = ("firmware", "model", "scenario")


class StartScreen(Page):
    """The launcher."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "launch", priority=True),
        Binding("left", "app.focus_previous", priority=True),
        Binding("right", "app.focus_next", priority=True),
        Binding("slash", "find"),
    ]
    catalogue: Choices | None = None
    _scenarios: list[Scenario]
    _impatient = _loaded = False

    def compose(self) -> ComposeResult:
        yield TitleBar("fly")
        with Horizontal(classes="row"):
            for name in LISTS:
                options = OptionList(id=name, classes="box")
                options.border_title = name
                yield options
        yield LineView("flight", id="about")
        yield KeyBar(
            **{"enter": "launch", "←→": "column", "↑↓": "choose", "/": "find", "quit": "quit"}
        )

    def on_screen_resume(self) -> None:
        self.call_after_refresh(lambda: self.run_worker(self._load(), exclusive=True))

    async def _load(self) -> None:
        def read() -> Choices:
            from flightdeck.engine.live.choices import Choices

            return Choices(self.app.settings)

        known = self.catalogue.problems if self.catalogue else []
        self.catalogue = await asyncio.to_thread(read)
        for problem in [each for each in self.catalogue.problems if each not in known][:4]:
            self.app.complain(problem)
        self._fill("firmware", list(self.catalogue.models))
        self._cascade("firmware")
        for name in ("flightdeck.app_state", "flightdeck.screens.cockpit"):
            await asyncio.to_thread(importlib.import_module, name)
        self._loaded = True
        if self._impatient:
            self._impatient = False
            self.action_launch()

    def _list(self, name: str) -> OptionList:
        return self.query_one(f"#{name}", OptionList)

    def _chosen(self, name: str) -> str:
        option = self._list(name).highlighted_option
        return str(option.prompt) if option else ""

    def _fill(self, name: str, names: list[str], preferred: str = "") -> None:
        names = [printable(each) for each in names]
        wanted = next((each for each in (self._chosen(name), preferred) if each in names), names[0])
        with self._list(name).prevent(OptionList.OptionHighlighted):
            self._list(name).set_options(map(Text, names)).highlighted = names.index(wanted)

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        self._cascade(event.option_list.id or "")

    def _selection(self) -> tuple[str, int]:
        assert self.catalogue
        firmware, model = (self._list(name).highlighted or 0 for name in ("firmware", "model"))
        return list(self.catalogue.models)[firmware], model

    def _scenario(self) -> Scenario | None:
        index = self._list("scenario").highlighted
        return self._scenarios[index - 1] if index else None

    def _cascade(self, changed: str) -> None:
        if not (catalogue := self.catalogue):
            return
        offered = catalogue.models[self._selection()[0]]
        if changed == "firmware":
            self._fill("model", [model.name for _, model in offered], self.app.settings.model)
        firmware, model = offered[self._selection()[1]]
        if changed != "scenario":
            self._scenarios = catalogue.fitting(firmware, model)
            self._fill("scenario", [BY_HAND, *(each.id for each in self._scenarios)])
        about, scenario = self.query_one("#about", LineView), self._scenario()
        width = about.size.width
        by_hand = "Fly from the keyboard. The flight is kept as a run."
        lines = wrapped(scenario.intent or scenario.id if scenario else by_hand, width, "strong")
        role = "odd" if firmware.tier == Tier.TRAINER else ""
        lines += wrapped(f"{model.name}, a {model.vehicle}. {model.doc}", width, role)
        if catalogue.bare:
            lines += [[("For real firmware:  ", ""), ("flightdeck firmware get copter", "one")]]
            lines += [[("or, for your build: ", ""), ("flightdeck firmware add NAME PATH", "one")]]
        elif firmware.binary:
            lines += [[(str(firmware.binary), "soft")]]
        about.show(lines)

    def on_resize(self) -> None:
        self.call_after_refresh(self._cascade, "scenario")

    def action_find(self) -> None:
        if isinstance(options := self.focused, OptionList):
            names = [str(each.prompt) for each in options.options]

            def chosen(name: str) -> None:
                options.highlighted = names.index(name)

            self.app.push_screen(Pick(str(options.id), dict.fromkeys(names, ""), chosen))

    def action_launch(self) -> None:
        if not (self.catalogue and self._loaded):
            self._impatient = True
            return
        name, index = self._selection()
        scenario = self._scenario()
        with self.app.complaining():
            plan = self.catalogue.plan(name, self.catalogue.models[name][index][1].name, scenario)
            self.app.launch(plan, by_hand=scenario is None)
