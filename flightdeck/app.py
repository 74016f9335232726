"""The Textual application: wiring only. The engine is imported after the first paint."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from textual.app import App, SystemCommand
from textual.binding import BindingType
from textual.screen import ModalScreen, Screen

from flightdeck.actions import ACTIONS, bindings
from flightdeck.engine.errors import FlightdeckError, nearest
from flightdeck.engine.files import printable
from flightdeck.engine.settings import Settings
from flightdeck.keymap import Keymap
from flightdeck.screens import lazily
from flightdeck.screens.dialogs import Confirm, Help, Pick
from flightdeck.screens.start import StartScreen
from flightdeck.themes import load_themes

if TYPE_CHECKING:
    from flightdeck.engine.flight.plan import Plan
    from flightdeck.hangar import Hangar

WATCH_SECONDS = 5.0


class Flightdeck(App[None]):
    TITLE = "flightdeck"
    CSS_PATH = "app.tcss"
    BINDINGS: ClassVar[list[BindingType]] = bindings("everywhere")
    MODES = {  # noqa: RUF012
        "start": StartScreen,
        "cockpit": lazily("cockpit", "CockpitScreen"),
        "runs": lazily("runs", "RunsScreen"),
        "manual": lazily("manual", "ManualScreen"),
        "studies": lazily("studies", "StudiesScreen"),
        "coverage": lazily("coverage", "CoverageScreen"),
        "investigations": lazily("investigations", "InvestigationsScreen"),
    }
    DEFAULT_MODE = "start"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (130, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (36, "-tall")]  # noqa: RUF012

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings, self.keys = settings, Keymap()
        self.animation_level = "none"
        self.hangar: Hangar | None = None
        """What outlives a screen: the flight, the ports and the panes' programs."""
        self.outdated = False
        self._code: dict[Path, float] = {}
        self._themes, self._problems = load_themes()
        for theme in self._themes.values():
            self.register_theme(theme)
        if settings.theme not in self._themes:
            self._problems.append(
                f"there is no theme '{settings.theme}'\n  {nearest(settings.theme, self._themes)}"
            )
        self.theme = settings.theme if settings.theme in self._themes else "dark"

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return {"soft": "#8a94a0", "rule": "#4a5460"}

    def on_mount(self) -> None:
        self.set_keymap(self.keys.for_textual)
        for problem in (*self._problems, *self.keys.problems):
            self.complain(problem)
        self.set_timer(1, self.watch_code)
        self.set_interval(WATCH_SECONDS, self.watch_code)

    def say(self, text: str) -> None:
        self.notify(printable(text), markup=False, timeout=4)

    def complain(self, problem: object) -> None:
        self.notify(
            "\n".join(map(printable, str(problem).split("\n"))),
            severity="error",
            markup=False,
            timeout=12,
        )

    @contextmanager
    def complaining(self) -> Iterator[None]:
        """What goes wrong inside is shown, and the rest of the block is left out."""
        try:
            yield
        except (FlightdeckError, OSError) as error:
            self.complain(error)

    async def watch_code(self) -> None:
        """Screens are imported when first shown, so a half-updated flightdeck could misbehave."""
        now = await asyncio.to_thread(_code_times)
        if self._code and now != self._code and not self.outdated:
            self.outdated = True
            self.complain(
                "flightdeck's files have changed since it started. Restart it when this flight is over."
            )
            self.screen.query("TitleBar").refresh()
        self._code = now

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """A focused pane gets the keys that Textual would take first."""
        return not getattr(self.focused, "takes_all_keys", False)

    def action_go(self, where: str) -> None:
        if not isinstance(self.screen, ModalScreen):
            flight = "cockpit" if self.hangar and self.hangar.session else "start"
            self.switch_mode(flight if where == "fly" else where)

    def opened_hangar(self) -> Hangar:
        from flightdeck.hangar import Hangar

        self.hangar = self.hangar or Hangar(self.settings, self.complain)
        return self.hangar

    def launch(self, plan: Plan, by_hand: bool) -> None:
        with self.complaining():
            self.opened_hangar().launch(plan, by_hand)
            self.switch_mode("cockpit")

    def action_cancel_errand(self) -> None:
        if self.hangar and self.hangar.errand:
            self.hangar.errand.cancel()

    def action_help(self) -> None:
        if not isinstance(self.screen, ModalScreen):
            self.push_screen(Help(self.keys, [*getattr(self.screen, "SCOPES", ()), "everywhere"]))

    def action_choose_theme(self) -> None:
        self.push_screen(
            Pick("Theme", dict.fromkeys(self._themes, ""), partial(setattr, self, "theme"))
        )

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for scope in (*getattr(screen, "SCOPES", ()), "everywhere"):
            for each in ACTIONS[scope] if scope != "pane" else ():
                run = partial(
                    self.run_action, each.call or each.id, self if scope == "everywhere" else screen
                )
                yield SystemCommand(
                    each.does[0].upper() + each.does[1:],
                    f"Key: {self.keys.label(each.id, True)}".replace("[", "\\["),
                    run,
                )

    async def action_quit(self) -> None:
        self.action_leave()

    def action_leave(self) -> None:
        if self.hangar and (self.hangar.flying or self.hangar.busy):
            self.push_screen(
                Confirm("Quit", "A flight is under way. End it, keep its run, and quit?", self.exit)
            )
        else:
            self.exit()

    def shut_down(self) -> None:
        """Finish the run's record and end every process of ours. It needs no terminal."""
        if hangar := self.hangar:
            self.hangar = None
            hangar.close()

    def on_unmount(self) -> None:
        self.shut_down()


def _code_times() -> dict[Path, float]:
    try:
        return {path: path.stat().st_mtime for path in Path(__file__).parent.rglob("*.py")}
    except OSError:
        return {}
