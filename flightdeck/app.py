"""The Textual application: wiring only. The engine is imported after the first paint."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from textual.app import SystemCommand
from textual.binding import BindingType
from textual.command import CommandPalette
from textual.screen import ModalScreen, Screen

from flightdeck.actions import bindings
from flightdeck.base_app import BaseApp
from flightdeck.engine.errors import InputError, nearest
from flightdeck.engine.folders import expanded
from flightdeck.engine.language import translated
from flightdeck.engine.messages import msg
from flightdeck.engine.settings import Settings
from flightdeck.palette import ActionPalette, commands
from flightdeck.screens import lazily
from flightdeck.screens.dialogs import AskPath, Confirm, Help, Pick
from flightdeck.screens.start import StartScreen
from flightdeck.themes import load_themes

if TYPE_CHECKING:
    from flightdeck.engine.viewing.review import Review

WATCH_SECONDS = 5.0
JOB_SECONDS = 1.0


class Flightdeck(BaseApp):
    """The cockpit: its screens, themes and the keys that work everywhere."""

    TITLE = "flightdeck"
    CSS_PATH = "app.tcss"
    BINDINGS: ClassVar[list[BindingType]] = bindings("everywhere")
    MODES = {  # noqa: RUF012
        "start": StartScreen,
        "cockpit": lazily("cockpit", "CockpitScreen"),
        "runs": lazily("runs", "RunsScreen"),
        "manual": lazily("manual", "ManualScreen"),
        "studies": lazily("studies", "StudiesScreen"),
        "sweeps": lazily("sweeps", "SweepsScreen"),
        "coverage": lazily("coverage", "CoverageScreen"),
        "investigations": lazily("investigations", "InvestigationsScreen"),
    }
    DEFAULT_MODE = "start"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (130, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (36, "-tall")]  # noqa: RUF012

    def __init__(self, settings: Settings, review: Review | None = None) -> None:
        """With a `review`, it opens in the viewer."""
        if review:  # the launcher would read every scenario first
            self.DEFAULT_MODE = "runs"  # type: ignore[misc]
        super().__init__(settings)
        self._review = review
        self._reported_job: object = None
        self.animation_level = "none"
        self._code: dict[Path, float] = {}
        self._themes, self._problems = load_themes()
        for theme in self._themes.values():
            self.register_theme(theme)
        if settings.theme not in self._themes:
            self._problems.append(
                msg(
                    "there is no theme '{theme}'\n  {theme2}",
                    theme=settings.theme,
                    theme2=nearest(settings.theme, self._themes),
                )
            )
        self.theme = settings.theme if settings.theme in self._themes else "dark"

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return {"soft": "#8a94a0", "rule": "#4a5460"}

    async def on_mount(self) -> None:
        self.set_keymap(self.keys.for_textual)
        for problem in (*self._problems, *self.keys.problems):
            self.complain(problem)
        self.set_interval(JOB_SECONDS, self.report_failed_job)
        self.set_timer(2, self.watch_code)
        self.set_interval(WATCH_SECONDS, self.watch_code)
        if self._review:
            from flightdeck.screens.run import screen_of

            self.push_screen(screen_of(self._review))

    async def watch_code(self) -> None:
        """Screens are imported when first shown, so a half-updated flightdeck could misbehave."""
        now = await asyncio.to_thread(_code_times)
        if self._code and now != self._code and not self.outdated:
            self.outdated = True
            self.complain(
                msg(
                    "flightdeck's files have changed since it started. Restart it when this flight is over."
                )
            )
            self.screen.query("TitleBar").refresh()
        self._code = now

    def report_failed_job(self) -> None:
        """On whatever screen the user is."""
        job = self.state.job if self.state else None
        if job and job.failure and job is not self._reported_job:
            self._reported_job = job
            self.complain_of(job.name, job.failure)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """A focused pane gets the keys that Textual would take first."""
        return not getattr(self.focused, "takes_all_keys", False)

    def action_cancel_job(self) -> None:
        if self.state and self.state.job:
            self.state.job.cancel()

    def action_help(self) -> None:
        if not isinstance(self.screen, ModalScreen):
            scopes = [*getattr(self.screen, "SCOPES", ()), "everywhere"]
            self.push_screen(Help(self.keys, scopes, getattr(self.screen, "ABOUT", "")))

    def action_choose_theme(self) -> None:
        self.push_screen(
            Pick(msg("Theme"), dict.fromkeys(self._themes, ""), partial(setattr, self, "theme"))
        )

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        return commands(self, screen)

    def action_command_palette(self) -> None:
        if not isinstance(self.screen, CommandPalette):
            self.push_screen(ActionPalette(placeholder=translated(msg("Search for an action"))))

    def action_open_log(self) -> None:
        from flightdeck.screens.run import open_flight

        def use(text: str) -> None:
            if not (path := expanded(text)).exists():
                raise InputError(msg("does not exist"), msg("Check the path."), path)
            open_flight(self, path)

        if not isinstance(self.screen, ModalScreen):
            self.push_screen(
                AskPath(
                    msg("Open a log"), msg("A .bin, .log, .ulg or .tlog file, or a run"), "", use
                )
            )

    async def action_quit(self) -> None:
        self.action_leave()

    def action_leave(self) -> None:
        if self.state and (self.state.flying or self.state.busy):
            self.push_screen(
                Confirm(
                    msg("Quit"),
                    msg("A flight is under way. End it, keep its run, and quit?"),
                    self.exit,
                )
            )
        else:
            self.exit()

    def shut_down(self) -> None:
        """Finish the run's record and end every process of ours. It needs no terminal."""
        if state := self.state:
            self.state = None
            state.close()

    def on_unmount(self) -> None:
        self.shut_down()


def _code_times() -> dict[Path, float]:
    try:
        return {path: path.stat().st_mtime for path in Path(__file__).parent.rglob("*.py")}
    except OSError:
        return {}
