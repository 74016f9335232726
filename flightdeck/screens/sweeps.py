"""Sweeps: start one, watch its faults fill in against time, and open a branch."""

from __future__ import annotations

import asyncio
import math
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal

from flightdeck.actions import bindings
from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import InputError
from flightdeck.engine.execution.batch import Batch
from flightdeck.engine.flight.run_plan import make_plan
from flightdeck.engine.language import looked_up, term
from flightdeck.engine.live.choices import Choices
from flightdeck.engine.live.jobs import flying_branch, sweeping
from flightdeck.engine.logs.plans import Plan
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Verdict
from flightdeck.engine.spec.scenario.model import Scenario
from flightdeck.engine.spec.yaml_nodes import parse_number
from flightdeck.engine.studies.sweep.record import FlownBranch, Sweep
from flightdeck.engine.studies.sweep.report import answer_of, described
from flightdeck.engine.studies.sweep.sweep import Ask as SweepAsk
from flightdeck.engine.studies.sweep.sweep import Sweeper
from flightdeck.screens import Page
from flightdeck.screens.dialogs import Ask, Pick
from flightdeck.screens.run import open_flight
from flightdeck.widgets.bars import KeyBar, TitleBar
from flightdeck.widgets.branch_grid import BranchGrid
from flightdeck.widgets.line_view import LineView, fitted, wrapped
from flightdeck.widgets.track import MapScene, TrackMap

MOST_TRACKS = 300


class SweepsScreen(Page):
    """One sweep at a time."""

    ABOUT = msg(
        "Each fault against the time at which it strikes: ▓ passed, ▒ with less margin, ! narrowly, "
        "✗ failed, ? not proven. Enter flies the branch under the cursor, and opens it."
    )
    SCOPES = ("sweeps",)
    BINDINGS: ClassVar[list[BindingType]] = [
        *bindings("sweeps"),
        *(
            Binding(key, f"move({down}, {right})", show=False)
            for key, down, right in (
                ("up", -1, 0),
                ("down", 1, 0),
                ("left", 0, -1),
                ("right", 0, 1),
            )
        ),
        ("escape", "app.go('fly')"),
    ]
    sweep: Sweep | None = None

    def compose(self) -> ComposeResult:
        self.branches: list[FlownBranch] = []
        self._path: Path | None = None
        self._stamp, self._finding = 0.0, -1
        self._flown: list[Path] = []
        """The run of the branch that was asked for, once it has landed."""
        self.answer, self.grid = LineView(id="answer"), BranchGrid("faults", id="grid")
        self.map, self.about = TrackMap("tracks", id="tracks"), LineView("branch", id="branch")
        yield TitleBar("sweeps")
        yield self.answer
        yield self.grid
        yield Horizontal(self.about, self.map, classes="row")
        yield KeyBar(
            open_branch=msg("open the branch"),
            next_finding=msg("next finding"),
            new_sweep="sweep",
            choose_sweep=msg("another"),
            cancel_sweep="cancel",
        )

    def on_mount(self) -> None:
        self.set_interval(1, self._follow)

    def on_screen_resume(self) -> None:
        self._follow()

    def on_resize(self) -> None:
        self.call_after_refresh(self._show_branch)

    def _follow(self) -> None:
        if self._flown:
            open_flight(self.app, self._flown.pop())
        if job := self.app.state and self.app.state.job:
            doing = (self.sweep and self.sweep.doing) or job.name
            self.query_one(TitleBar).remark(doing if job.flying else str(job.failure or ""), "one")
        self._path = self._path or next(iter(Sweep.files(self.app.settings.runs_dir)), None)
        if not (self._path and self._path.exists()):
            hint = msg(
                "There is no sweep yet. One tries every fault at every moment of a scenario."
            )
            self.answer.show(wrapped(hint, self.size.width, "soft"))
        elif self._path.stat().st_mtime != self._stamp and not self._is_reading:
            self._stamp = self._path.stat().st_mtime
            self._read(self._path)

    @property
    def _is_reading(self) -> bool:
        return any(worker.node is self and worker.is_running for worker in self.workers)

    @work
    async def _read(self, path: Path) -> None:
        with self.app.complaining():
            sweep = Sweep.read(path)
            self.branches = await asyncio.to_thread(sweep.branches, self.app.settings.runs_dir)
            is_new, self.sweep = not self.sweep or self.sweep.id != sweep.id, sweep
            answer = msg(
                "{scenario} on {firmware}. {answer}",
                scenario=sweep.scenario,
                firmware=sweep.firmware,
                answer=answer_of(sweep, self.branches),
            )
            self.answer.show(fitted(answer, self.size.width - 2, 1, "strong"))
            self.grid.fill(sweep, self.branches)
            if is_new:
                self._finding = -1
                self.action_next_finding()
            self._show_branch()

    def _show_branch(self) -> None:
        sweep, branch, width = self.sweep, self.grid.chosen, self.about.size.width
        if not (sweep and branch):
            self.about.show([])
            return
        role = {Verdict.PASS: "good", Verdict.FAIL: "bad"}.get(branch.verdict, "odd")
        lines = wrapped(described(sweep, branch), width, role)
        for finding in (finding for finding in sweep.findings if finding.fault == branch.fault):
            lines += [[], *wrapped(finding.summary, width)]
        self.about.show(lines)
        tracks = {other.track: other.verdict == Verdict.FAIL for other in self.branches}
        shown = list(tracks.items())[:: len(tracks) // MOST_TRACKS + 1]
        faint = [sweep.track, *(track for track, has_failed in shown if not has_failed)]
        failing = [track for track, has_failed in shown if has_failed]
        here = branch.track[-1] if branch.track else (math.nan, math.nan)
        self.map.draw(
            MapScene(
                branch.track,
                here,
                math.nan,
                Plan(fences=sweep.shapes),
                faint=faint,
                failing=failing,
            )
        )

    def action_move(self, down: int, right: int) -> None:
        self.grid.move(down, right)
        self._show_branch()

    def action_next_finding(self) -> None:
        if self.sweep and (findings := self.sweep.findings):
            self._finding = (self._finding + 1) % len(findings)
            finding = findings[self._finding]
            own = (
                b
                for b in self.branches
                if b.fault == finding.fault
                and b.verdict == Verdict.FAIL
                and finding.spans[0][0] <= b.at <= finding.spans[-1][1]
            )
            if worst := max(own, key=lambda branch: branch.outside, default=None):
                self.grid.go_to(worst.fault, worst.at)
                self._show_branch()

    def action_open_branch(self) -> None:
        if self.sweep and (branch := self.grid.chosen):
            job = partial(flying_branch, self.sweep, branch, self.app.settings, self._flown.append)
            with self.app.complaining():
                self.app.opened_state().begin(job)
                self.app.say(msg("Flying that branch again, for its logs."))

    def action_choose_sweep(self) -> None:
        paths, names = {}, {}
        for path in Sweep.files(self.app.settings.runs_dir):
            with passing_over(InputError):
                sweep = Sweep.read(path)
                paths[sweep.id], names[sweep.id] = path, f"{sweep.firmware}, {term(sweep.outcome)}"

        def choose(name: str) -> None:
            self._path, self._stamp = paths[name], 0.0
            self._follow()

        self.app.push_screen(Pick(msg("Sweeps"), names, choose))

    def action_new_sweep(self) -> None:
        def ask(name: str) -> None:
            title, start = msg("Sweep of {name}", name=name), partial(self._start, scenarios[name])
            self.app.push_screen(Ask(title, msg("For how many minutes at most"), "10", start))

        scenarios = {
            scenario.id: scenario for scenario in reversed(Choices(self.app.settings).scenarios)
        }
        intents = {
            name: looked_up(scenario.intent) for name, scenario in reversed(scenarios.items())
        }
        self.app.push_screen(Pick(msg("Sweep"), intents, ask))

    def _start(self, scenario: Scenario, text: str) -> None:
        if not (minutes := parse_number(text)) or minutes < 0:
            raise InputError(
                msg("'{text}' is not a number of minutes", text=text), msg("Write it like 20.")
            )
        settings = self.app.settings
        sweeper = Sweeper(make_plan(scenario, settings), SweepAsk(), Batch(settings.jobs), minutes)
        self.app.opened_state().begin(partial(sweeping, sweeper))
        self._path, self._stamp = sweeper.record.path(settings.runs_dir), 0.0
