"""Investigations, started here or in another terminal: builds, flights, the range, the culprit."""

from __future__ import annotations

import asyncio
import shlex
from contextlib import suppress
from typing import ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import VerticalScroll
from textual.widgets import OptionList

from flightdeck.actions import bindings
from flightdeck.engine.errors import InputError
from flightdeck.engine.files import printable
from flightdeck.engine.investigation.record import (
    Investigation,
    Request,
    investigation_files,
    read_investigation,
)
from flightdeck.engine.investigation.report.document import pages
from flightdeck.engine.investigation.report.overlay import Overlay, overlay_of
from flightdeck.engine.investigation.report.summary import headline, leading
from flightdeck.engine.live.jobs import investigating
from flightdeck.screens import Page, stepped
from flightdeck.screens.dialogs import Ask, Pick
from flightdeck.screens.run import RunScreen
from flightdeck.widgets.bars import KeyBar, TitleBar
from flightdeck.widgets.line_view import Line, LineView, mark, wrapped
from flightdeck.widgets.page import lines_of
from flightdeck.widgets.playback import SIGNAL_CHOICES
from flightdeck.widgets.plot import Plot
from flightdeck.widgets.plotter import Chart

MOST_LISTED = 100
OVERLAY = "overlay"


class InvestigationsScreen(Page):
    """The list of investigations, and the chosen one's progress."""

    SCOPES = ("investigations",)
    BINDINGS: ClassVar[list[BindingType]] = [
        *bindings("investigations"),
        ("escape", "app.go('fly')"),
    ]
    record: Investigation | None = None
    overlay: Overlay | None = None
    page, signal = "progress", "alt"
    _stamps: object = None

    def compose(self) -> ComposeResult:
        self.records: list[Investigation] = []
        self.names: list[str] = []
        self.listing, self.answer = OptionList(classes="box"), LineView(id="answer")
        self.text, self.plot = LineView(), Plot("overlay", id="plot")
        self.listing.border_title = "investigations"
        yield TitleBar("investigations")
        yield self.listing
        yield self.answer
        yield LineView(id="range")
        yield LineView(id="pages")
        yield VerticalScroll(self.text, id="body", classes="box")
        yield self.plot
        yield KeyBar(
            investigate="new", later_page="page", tab="scroll", culprit_run="run",
            resume="resume", cancel_investigation="cancel",
        )  # fmt: skip

    def on_mount(self) -> None:
        self.set_interval(1, self._follow)
        self._follow()

    def on_resize(self) -> None:
        self._draw()

    def _follow(self) -> None:
        with suppress(OSError):
            files = investigation_files(self.app.settings.runs_dir)[:MOST_LISTED]
            if (stamps := [each.stat().st_mtime_ns for each in files]) == self._stamps:
                return
            self._stamps, self.records = stamps, []
            for path in files:
                with suppress(InputError):
                    self.records.append(read_investigation(path))
        ids = [each.id for each in self.records]
        self.listing.set_options(
            Text(
                printable(f"{mark(each.outcome)[0]} {each.id}  {each.outcome}  {each.bad.subject}")
            )
            for each in self.records
        )
        if ids:
            self.listing.highlighted = (
                ids.index(self.record.id) if self.record and self.record.id in ids else 0
            )
        self.on_option_list_option_highlighted()

    @work(exclusive=True)
    async def on_option_list_option_highlighted(self) -> None:
        index = self.listing.highlighted
        self.record, self.overlay = None if index is None else self.records[index], None
        if self.record and self.record.culprits:
            blame = leading(self.record.culprits[0])
            self.overlay = await asyncio.to_thread(overlay_of, blame, self.app.settings.runs_dir)
        self._draw()

    def _draw(self) -> None:
        width, record = self.size.width - 4, self.record
        sections = dict(pages(record)) if record else {}
        self.names = list(sections)
        self.names[1:1] = [OVERLAY] if self.overlay else []
        page = self.page if self.page in self.names else "progress"
        self.plot.display, self.query_one("#body").display = page == OVERLAY, page != OVERLAY
        if not record:
            hint = "There is no investigation yet. One finds the commit that changed a flight."
            self.answer.show(wrapped(hint, width, "soft"))
            return
        under_way = record.outcome == "unfinished" and not record.doing.startswith("stopped")
        said = record.doing if under_way else headline(record)
        sign, role = mark("running" if under_way else record.outcome)
        self.answer.show(wrapped(f"{sign} {said}", width, role)[:3])
        self.query_one("#range", LineView).show([_narrowing(record)])
        tabs = [(f" {each} ", "badge" if each == page else "soft") for each in self.names]
        self.query_one("#pages", LineView).show([tabs])
        if self.overlay and page == OVERLAY:
            self.plot.entitle(f"{self.signal}: the parent, and over it the culprit")
            self.plot.cursor = self.overlay.parting
            self.plot.plot(Chart(list(self.overlay.lines(self.signal).values()), self.overlay.span))
        else:
            self.text.show(lines := list(lines_of(sections[page], width)))
            self.text.styles.height = len(lines)

    def action_page(self, by: int) -> None:
        if self.names:
            self.page = stepped(self.names, self.page, by)
            self.query_one("#body").scroll_home(animate=False)
            self._draw()

    def action_overlay(self) -> None:
        def choose(name: str) -> None:
            self.signal, self.page = name, OVERLAY
            self._draw()

        self.app.push_screen(Pick("Plot", SIGNAL_CHOICES, choose))

    def action_culprit_run(self) -> None:
        if self.overlay:
            RunScreen.open(self.app, self.overlay.bad.folder)

    def action_investigate(self) -> None:
        def start(text: str) -> None:
            try:
                repo, good, bad, *scenarios = shlex.split(text)
            except ValueError:
                raise InputError(
                    "that is not enough", "Write it like ~/ardupilot v1 HEAD."
                ) from None
            self._begin(Request(repo, good, bad, scenarios, model=self.app.settings.model))

        last = shlex.join([self.record.request.repo]) + " " if self.record else ""
        self.app.push_screen(Ask("Investigate", "CHECKOUT GOOD BAD [SCENARIO ...]", last, start))

    def action_resume(self) -> None:
        if self.record:
            with self.app.complaining():
                self._begin(self.record.request)

    def _begin(self, request: Request) -> None:
        self.app.opened_state().begin(lambda: investigating(request, self.app.settings))
        self.record, self.page = None, "progress"
        self._follow()


def _narrowing(record: Investigation) -> Line:
    left = record.trail[-1].left if record.trail else record.commits
    left = len(record.culprits[-1].candidates) if record.culprits and not record.doing else left
    left = 0 if record.exit_code == 0 else left
    filled = -(-20 * left // max(record.commits, left, 1))
    counts = f" {left} of {record.commits} commits left, {len(record.built)} builds, {len(record.runs)} flights"
    return [("━" * filled, "one"), ("─" * (20 - filled), "faint"), (counts, "")]
