"""A picture of every screen at two sizes. A tour takes many, as starting the cockpit is the slow part.

With FLIGHTDECK_TEST_PICTURES naming a folder, each is also saved there in every theme.
"""

import os
from pathlib import Path

import pytest
from driving import cockpit, launch, settled, to_runs, until
from helpers import write
from practice import FAST_LANDING, Practice
from pytest_textual_snapshot import SVGImageExtension

from flightdeck.engine.events import Launched, Notice
from flightdeck.engine.flight.runner import Observer
from flightdeck.engine.language import term, use_language
from flightdeck.engine.link.dialect import mav
from flightdeck.engine.link.frames import Splitter
from flightdeck.engine.live import session as sessions
from flightdeck.screens.run import show_flight
from flightdeck.themes import load_themes

GALLERY = os.environ.get("FLIGHTDECK_TEST_PICTURES")
SIZES = ((160, 48), (80, 24))
MISSION = """
steps:
  - mission:
      - takeoff: 5
      - speed: 8
      - waypoint: {north: 40}
      - waypoint: {north: 40, east: 60}
      - waypoint: {north: -10, east: 80}
      - waypoint: {north: 0, east: 20}
"""
MANUAL = (
    "# Manual\n\nWhat is where.\n\n## Keys\n\n| Key | Does |\n|---|---|\n| `t` | Takes off |\n\n"
    "## Limits\n\nNo gusts.\n"
)
SHAKEN = (
    mav.MAVLink_vibration_message(0, 4, 6, 35, 2, 0, 0),
    mav.MAVLink_servo_output_raw_message(0, 0, 1500, 1480, 1950, 1200, 0, 0, 0, 0),
)
"""The trainer sends neither."""


@pytest.fixture(params=["en", "tr"])
def picture(snapshot, request, monkeypatch):
    expected = snapshot.use_extension(SVGImageExtension)
    monkeypatch.setenv("FLIGHTDECK_LANG", code := request.param)

    async def drawn(pilot):
        for _ in range(3):
            await pilot.pause()
            await settled(pilot)
        return pilot.app.export_screenshot(simplify=True)

    async def take(pilot, name, *keys):
        await settled(pilot, *keys)
        for width, height in SIZES if code == "en" else SIZES[1:]:
            await pilot.resize_terminal(width, height)
            assert await drawn(pilot) == expected(name=f"{name}-{width}x{height}")
            for theme in [*load_themes()[0], pilot.app.theme] if GALLERY else ():
                pilot.app.theme = theme
                Path(GALLERY, f"{name}-{code}-{width}-{theme}.svg").write_text(await drawn(pilot))

    use_language(code)
    return take


class PauseAt(Observer):
    def __init__(self, session, moment):
        self.session, self.moment = session, moment

    def tick(self, flight):
        if flight.watched.link.now == self.moment:
            self.session.live_judge._next = 0
            self.session.live_judge.tick(flight)
            flight.controls.paused = True


@pytest.fixture
def paused(monkeypatch):
    start = sessions.LiveSession.start

    def start_and_pause(session):
        session._flight.observers.append(PauseAt(session, 33.0))
        start(session)

    async def fly(pilot, scenario):
        session = await launch(pilot, scenario)
        await until(
            pilot, lambda: term("PAUSED") in pilot.app.screen.status.text and not session.events
        )
        session.messages.remove(next(e for e in session.messages if isinstance(e, Launched)))
        session._hear(Notice(33, term("paused")))
        pilot.app.screen.follow(True)
        return session

    monkeypatch.setattr(sessions.LiveSession, "start", start_and_pause)
    return fly


async def test_a_flight(picture, paused, gusty):
    write(Path(gusty.scenario_file).read_text(), "gusty.yaml")
    async with cockpit(speed="max").run_test() as pilot:
        await until(pilot, lambda: pilot.app.screen.catalogue)
        await picture(pilot, "start", "slash", *"gusty", "enter")
        session = await paused(pilot, None)
        for each in Splitter().feed(b"".join(e.pack(mav.MAVLink(None)) for e in SHAKEN)):
            session._flight.watched.link.latest[each.name], each.at = each, 33.0
        await picture(pilot, "cockpit")
        await picture(pilot, "help", "question_mark")
        await picture(pilot, "messages", "escape", "slash")
        await picture(pilot, "parameters", "escape", "P")
        await picture(pilot, "inspector", "escape", "I")
        await picture(pilot, "health", "escape", "H")


async def test_a_mission(picture, paused):
    write(MISSION, "route.yaml")
    async with cockpit(speed="max").run_test() as pilot:
        await paused(pilot, "route")
        await picture(pilot, "map", "w")


async def test_stored_runs(picture, stored, monkeypatch):
    docs = write(MANUAL, "docs/index.md").parent
    write("# Kılavuz\n\nNe nerede.\n\n## Sınırlar\n\nHamle yok.\n", "docs/tr/index.md")
    monkeypatch.setattr("flightdeck.screens.manual.bundled", lambda name: docs)
    log = next(Path("runs").glob("*gusty*/flight.bin"))
    for varying in ("_scope", "_configuration", "discrepancies"):  # they hold times and paths
        monkeypatch.setattr(f"flightdeck.engine.reports.run_report.{varying}", lambda _: ())
    async with cockpit().run_test() as pilot:
        await to_runs(pilot)
        await picture(pilot, "runs")
        await picture(pilot, "compare", "down", "c", "up", "c")
        await picture(pilot, "run", "escape", "enter")
        await picture(pilot, "trace", "t")
        await picture(pilot, "report", "escape", "r")
        await picture(pilot, "fields", "escape", "p", *"roll")
        await picture(pilot, "overlay", "escape", "v", *"over", "enter", "o", "enter", "z")
        await show_flight(pilot.app, log)
        await picture(pilot, "log")
        await picture(pilot, "manual", "3")
        await picture(pilot, "coverage", "5")


@pytest.mark.usefixtures("on_the_trainer")
async def test_a_study(picture, cli):
    cli("experiment", "landing_speed", "--firmware", "trainer", "-n", 2)
    async with cockpit().run_test() as pilot:
        await picture(pilot, "studies", "4")


async def test_an_investigation(picture, cli):
    fork = Practice()
    fork.commit("Land faster", land=FAST_LANDING)
    fork.harmless()
    cli("investigate", "hop.yaml", *fork.ends(), "--seeds", 2)
    path = next(Path("runs").glob("investigations/*/investigation.json"))
    path.write_text(path.read_text().replace(path.parent.name, "an-investigation"))  # of paths
    async with cockpit().run_test() as pilot:
        await picture(pilot, "investigations", "6", "right")


@pytest.mark.usefixtures("on_the_trainer")
async def test_a_sweep(picture, cli, monkeypatch):
    monkeypatch.setattr("flightdeck.engine.studies.sweep.moments.AROUND", ())
    monkeypatch.setattr("flightdeck.engine.studies.sweep.sweep.between_edges", lambda _: ())
    road = "expect: [{id: off-the-road, never: true.alt < 1 and abs(true.north - 10) < 5}]"
    path = write(f"steps: [{{takeoff: 3}}, {{hold: 2s}}, {{goto: {{north: 20}}}}, land]\n{road}")
    cli("sweep", path, "--fault", "gps_loss", "--every", 3)
    async with cockpit().run_test() as pilot:
        await settled(pilot, "7")
        await until(pilot, lambda: pilot.app.screen.grid.chosen)
        await picture(pilot, "sweeps")
        await pilot.press("enter")
        await until(pilot, lambda: type(pilot.app.screen).__name__ == "RunScreen")
