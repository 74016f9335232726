"""Choose firmware, a model and perhaps a scenario, and launch."""

from __future__ import annotations

import asyncio
import importlib
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import OptionList

from flightdeck.actions import bindings
from flightdeck.engine.files import printable, to_text
from flightdeck.engine.language import looked_up, term, translated
from flightdeck.engine.messages import msg, own_word
from flightdeck.engine.outcomes import Tier
from flightdeck.screens.dialogs import Pick
from flightdeck.screens.start_actions import StartActions
from flightdeck.widgets.bars import KeyBar, TitleBar
from flightdeck.widgets.line_view import Line, LineView, wrapped

if TYPE_CHECKING:
    from flightdeck.engine.firmware.discovery import Firmware
    from flightdeck.engine.firmware.models import Model
    from flightdeck.engine.live.choices import Choices

BY_HAND = msg("Fly by hand")
LISTS = ("firmware", "model", "scenario")


class StartScreen(StartActions):
    """The launcher."""

    ABOUT = msg("Choose firmware, a model and a scenario with the arrows, and press Enter to fly.")
    SCOPES = ("launcher",)
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "launch", priority=True),
        Binding("left", "app.focus_previous", priority=True),
        Binding("right", "app.focus_next", priority=True),
        *bindings("launcher"),
    ]
    catalogue: Choices | None = None
    _paths: list[Path]
    _impatient = _loaded = False

    def compose(self) -> ComposeResult:
        yield TitleBar("fly")
        with Horizontal(classes="row"):
            for name in LISTS:
                options = OptionList(id=name, classes="box")
                options.border_title = term(name)
                yield options
        yield LineView("flight", id="about")
        yield KeyBar(
            enter="launch", **{"←→": msg("column")}, find="find", edit="edit", param_file="parameters",
            add_firmware=msg("add firmware"), get_firmware=msg("get firmware"), quit="quit",
        )  # fmt: skip

    def on_screen_resume(self) -> None:
        self.call_after_refresh(self.reload)

    def reload(self, firmware: str = "", scenario: Path | None = None) -> None:
        self.wanted = (firmware or self.wanted[0], scenario or self.wanted[1])
        self._load()

    wanted: tuple[str, Path | None] = ("", None)
    """What to choose once the lists are read again."""

    @work(exclusive=True)
    async def _load(self) -> None:
        def read() -> Choices:
            from flightdeck.engine.live.choices import Choices

            return Choices(self.app.settings)

        known = self.catalogue.problems if self.catalogue else []
        self.catalogue = await asyncio.to_thread(read)
        for problem in [problem for problem in self.catalogue.problems if problem not in known][:4]:
            self.app.complain(problem)
        self._fill("firmware", list(self.catalogue.models))
        self._cascade("firmware")
        (firmware, scenario), self.wanted = self.wanted, ("", None)
        self._choose("firmware", firmware)
        self._choose_scenario(scenario)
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
        names = [printable(label) for label in names]
        wanted = next(
            (choice for choice in (self._chosen(name), preferred) if choice in names), names[0]
        )
        with self._list(name).prevent(OptionList.OptionHighlighted):
            self._list(name).set_options(map(Text, names)).highlighted = names.index(wanted)

    def _choose(self, column: str, name: str) -> None:
        names = [str(option.prompt) for option in self._list(column).options]
        if printable(name) in names:
            self._list(column).highlighted = names.index(printable(name))
            self._cascade(column)

    def _choose_model(self, name: str) -> None:
        """With the firmware that is chosen, if that offers it."""
        assert self.catalogue
        offers = self.catalogue.models
        having = [
            key for key, offered in offers.items() if name in (model.name for _, model in offered)
        ]
        if having and self._selection()[0] not in having:
            self._choose("firmware", having[0])
        self._choose("model", name)

    def _choose_scenario(self, path: Path | None) -> None:
        """With the model that is chosen, if that can fly it."""
        assert self.catalogue
        if path and path not in self._paths and (way := self.catalogue.way_to_fly(path)):
            self._choose("firmware", way[0])
            self._choose("model", way[1])
        if path in self._paths:
            self._list("scenario").highlighted = self._paths.index(path) + 1
            self._cascade("scenario")

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        self._cascade(event.option_list.id or "")

    def _selection(self) -> tuple[str, Firmware, Model]:
        assert self.catalogue
        firmware, model = (self._list(name).highlighted or 0 for name in ("firmware", "model"))
        name = list(self.catalogue.models)[firmware]
        offered = self.catalogue.models[name]
        return name, *offered[min(model, len(offered) - 1)]

    @property
    def scenario_path(self) -> Path | None:
        index = self._list("scenario").highlighted
        return self._paths[index - 1] if index else None

    def _cascade(self, changed: str) -> None:
        if not (catalogue := self.catalogue):
            return
        if changed == "firmware":
            offered = catalogue.models[self._selection()[0]]
            self._fill("model", [model.name for _, model in offered], self.app.settings.model)
        _, firmware, model = self._selection()
        if changed != "scenario":
            fitting = catalogue.fitting(firmware, model)
            self._paths = [*catalogue.broken, *(scenario.path for scenario in fitting)]
            broken = (f"✗ {path.stem}" for path in catalogue.broken)
            self._fill(
                "scenario", [translated(BY_HAND), *broken, *(scenario.id for scenario in fitting)]
            )
        self.show_selection()

    def show_selection(self) -> None:
        if not (catalogue := self.catalogue):
            return
        (_, firmware, model), path = self._selection(), self.scenario_path
        about = self.query_one("#about", LineView)
        width, is_trainer = about.size.width, firmware.tier == Tier.TRAINER
        what = msg(
            "{name}, a {vehicle}. {doc}",
            name=model.name,
            vehicle=own_word(model.vehicle),
            doc=own_word(model.doc),
        )
        lines: list[Line] = [
            *wrapped(what, width, "odd" if is_trainer else "soft"),
            *(
                [(translated(msg("Parameters: {path}", path=file.path)), "two")]
                for file in self.param_files
            ),
        ]
        if catalogue.has_only_the_trainer:
            keys = [self.app.keys.label(f"{verb}_firmware") for verb in ("get", "add")]
            hint = msg(
                "For real firmware, press {keys} to get it or {keys2} to add yours.",
                keys=keys[0],
                keys2=keys[1],
            )
            lines += wrapped(hint, width, "one")
        if path in catalogue.broken:
            lines += wrapped(str(catalogue.broken[path]), width, "bad")
        elif scenario := next((known for known in catalogue.scenarios if known.path == path), None):
            lines += wrapped(looked_up(scenario.intent), width, "strong")
            lines += _preview(to_text(scenario.source), about.size.height - len(lines))
        else:
            lines += wrapped(
                msg("Fly from the keyboard. The flight is kept as a run."), width, "strong"
            )
            lines += [[(str(firmware.binary), "soft")]] if firmware.binary else []
        about.entitle(path.name if path else term("flight"))
        about.show(lines)

    def on_resize(self) -> None:
        self.call_after_refresh(self.show_selection)

    def action_find(self) -> None:
        def chosen(label: str) -> None:
            kind, _, name = label.partition(" ")
            if label in paths:
                self._choose_scenario(paths[label])
            elif kind == "model":
                self._choose_model(name)
            else:
                self._choose(kind, name)
            self._list(kind).focus()

        if catalogue := self.catalogue:
            flyable = [
                scenario
                for scenario in reversed(catalogue.scenarios)
                if catalogue.way_to_fly(scenario.path)
            ]
            paths = {f"scenario {scenario.id}": scenario.path for scenario in flyable}
            choices: dict[str, str] = {
                f"scenario {scenario.id}": looked_up(scenario.intent)
                for scenario in reversed(flyable)
            }
            choices |= {f"firmware {name}": "" for name in catalogue.models}
            models = (model for offered in catalogue.models.values() for _, model in offered)
            choices |= {
                f"model {model.name}": msg(
                    "A {vehicle}. {doc}", vehicle=own_word(model.vehicle), doc=own_word(model.doc)
                )
                for model in models
            }
            self.app.push_screen(Pick(msg("Find a scenario, firmware or model"), choices, chosen))

    def action_launch(self) -> None:
        if not (self.catalogue and self._loaded):
            self._impatient = True
            return
        (name, _, model), path = self._selection(), self.scenario_path
        with self.app.complaining():
            plan = self.catalogue.plan(name, model.name, path, self.param_files)
            self.app.launch(plan, by_hand=path is None)


def _preview(text: str, room: int) -> list[Line]:
    """Where the file does not fit, from its steps on."""
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("intent:")]
    if len(lines) > room:
        lines = lines[
            next((index for index, line in enumerate(lines) if line.startswith("steps")), 0) :
        ]
    if len(lines) > room:
        lines[room - 1 :] = [
            translated(msg("# and {count} more lines", count=len(lines) - room + 1))
        ]
    return [[(line, "soft" if line.lstrip().startswith("#") else "")] for line in lines]
