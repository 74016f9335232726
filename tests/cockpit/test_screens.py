"""The screens of stored runs, and a picture of every screen at both sizes."""

import json
import shutil
from pathlib import Path

import pytest
from driving import cockpit, complaints, launch, until
from helpers import write
from practice import DYING, FAST_LANDING, Practice

import flightdeck
from flightdeck.engine.events import Launched
from flightdeck.engine.flight.runner import Observer
from flightdeck.engine.live import session as sessions

GUSTY = """
intent: A copter flies a leg, and holds its place in a wind.
steps:
  - takeoff: 12
  - goto: {north: 30, east: 20}
    expect: [{id: level, always: abs(alt - 12) < 1}]
  - fault: wind
    speed: 12
    for: 6s
    expect: [{id: leans-little, always: tilt < 15}]
  - return
expect: [{id: soft, metric: touchdown_speed < 1}]
"""
MANUAL = (
    "# Manual\n\nWhat is where.\n\n## Keys\n\n| Key | Does |\n|---|---|\n| `t` | Takes off |\n\n"
    "## Limits\n\nNo gusts.\n"
)


@pytest.fixture(scope="module")
def gusty(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gusty")
    return flightdeck.run(write(GUSTY, folder / "gusty.yaml"), firmware="trainer", runs_dir=folder)


@pytest.fixture
def stored(hover, gusty):
    """Three runs under fixed names, the oldest of them damaged."""
    for minute, result in enumerate((hover, hover, gusty)):
        name = f"20260101T120{minute}00Z_{result.scenario}_00000{minute}"
        path = Path(shutil.copytree(result.path, f"runs/{name}"), "result.json")
        path.write_text(json.dumps(result.to_dict() | {"run_id": name}) if minute else "{")


@pytest.fixture
def manual(monkeypatch):
    monkeypatch.setattr(
        "flightdeck.screens.manual.bundled", lambda name: write(MANUAL, "docs/index.md").parent
    )


async def to_runs(pilot):
    await pilot.press("2")
    await until(pilot, lambda: getattr(pilot.app.screen, "shown", None))


async def test_runs_are_filtered_and_a_damaged_one_is_listed_and_refused(stored):
    async with cockpit().run_test() as pilot:
        await to_runs(pilot)
        screen = pilot.app.screen
        assert [each.verdict for each in screen.shown] == ["fail", "pass", "damaged"]
        await pilot.press("slash", *"hover dam", "enter", "enter")
        assert (len(screen.shown), pilot.app.screen, "is damaged" in complaints(pilot.app)) == (
            1,
            screen,
            True,
        )


async def test_a_run_jumps_to_its_worst_moment_plays_and_flies_again(stored, gusty):
    worst = gusty.criteria[1]
    async with cockpit(speed="max").run_test() as pilot:
        await to_runs(pilot)
        await pilot.press("enter", "w")
        screen = pilot.app.screen
        assert (screen.moment, list(screen.signal.names)) == (worst.at, ["tilt"])
        await pilot.press("space")
        await until(pilot, lambda: screen.moment > worst.at + 1)
        await pilot.press("space", "y")
        assert pilot.app.clipboard == gusty.reproduce
        await pilot.press("e", *["tab"] * 5, "t")
        assert pilot.app.clipboard.startswith("MAVExplorer.py /")
        await until(pilot, lambda: pilot.app.screen.plot.cursor == worst.at)
        await pilot.press("escape", "r")
        await until(
            pilot,
            lambda: any("## " in each for each in pilot.app.screen.query_one("Reader").sections),
        )
        await pilot.press("escape", "f")
        await until(pilot, lambda: pilot.app.state.session.result)
        assert pilot.app.state.session.result.digest == gusty.digest


async def test_a_run_without_its_recordings_still_opens(stored):
    for name in ("telemetry.tlog", "flight.json", "manifest.json", "events.jsonl", "report.md"):
        next(Path("runs").glob(f"*gusty*/{name}")).unlink()
    async with cockpit().run_test() as pilot:
        await to_runs(pilot)
        await pilot.press("enter", "w", "t", "r", *["tab"] * 4)
        await until(pilot, lambda: "no data" in pilot.app.screen.signal.text)
        assert "flight.json" in complaints(pilot.app)


async def test_the_manual_is_searched():
    async with cockpit().run_test() as pilot:
        await pilot.press("3", "slash", *"ballast")
        await until(pilot, lambda: "ballast" in "".join(pilot.app.screen.reader.sections))
        assert len(pilot.app.screen.contents.root.children) == 1


async def test_a_link_in_the_manual_is_followed():
    async with cockpit().run_test() as pilot:
        await pilot.press("3")
        screen = pilot.app.screen

        def links():
            places = ((x, y) for y in range(24) for x in range(0, 80, 4))
            return [
                each
                for each in places
                if screen.get_style_at(*each).meta.get("target") == "firmware.md"
            ]

        await until(pilot, links)
        await pilot.pause()
        await pilot.click(offset=links()[0])
        await until(pilot, lambda: screen.reader.border_title == "firmware.md", 10)


async def test_a_campaign_is_started_fills_and_opens_its_worst_run():
    write("steps: [{takeoff: 3}]\nexpect: [{id: low, never: alt > 9}]", "hop.yaml")
    async with cockpit(jobs=2).run_test() as pilot:
        await pilot.press("4", "n", *"hop", "enter", "3", "enter")
        screen = pilot.app.screen
        await until(pilot, lambda: "✓ PASS" in screen.answer.text and "█" in screen.histogram.text)
        await pilot.press("w")
        assert pilot.app.screen.run.result == screen.conclusions.arms[""].worst[1]


async def test_an_investigation_is_started_followed_and_its_culprit_opened():
    fork = Practice()
    culprit = fork.commit("Land [b]faster", land=FAST_LANDING)
    fork.harmless()
    async with cockpit().run_test(size=(100, 30)) as pilot:
        await pilot.press("6", "n")
        pilot.app.screen.query_one("Input").value = f"fork {fork.start} HEAD hop.yaml"
        await pilot.press("enter")
        screen = pilot.app.screen
        await until(pilot, lambda: screen.overlay and not screen.record.doing, 120)
        assert f'{culprit[:10]} "Land [b]faster"' in screen.answer.text
        assert "1 of 3 commits left" in screen.query_one("#range").text
        await pilot.press("right", "right")
        assert f"+{FAST_LANDING}" in screen.text.text
        await pilot.press("o")
        await until(pilot, lambda: type(pilot.app.screen).__name__ == "RunScreen")


async def test_an_exploration_is_started_followed_and_shows_its_scenario(cli, brief):
    fork = Practice()
    fork.commit("Divide by zero", other=DYING)
    cli("firmware", "build", "--repo", fork.path, "--name", "mine")
    async with cockpit(jobs=1).run_test(size=(100, 30)) as pilot:
        await pilot.press("6", "e", *"mine", "enter")
        screen = pilot.app.screen
        await until(pilot, lambda: "scenarios" in screen.names, 120)
        assert "of 300 flights" in screen.query_one("#range").text
        await pilot.press("x", "right")
        assert "steps:" in screen.text.text
        await until(pilot, lambda: "cancelled" in screen.record.doing)


async def test_an_uncovered_item_flies_with_one_key(cli):
    write("#!/bin/sh\nexit 1", "arducopter").chmod(0o755)
    cli("firmware", "add", "arducopter")
    async with cockpit().run_test() as pilot:
        await pilot.press("5")
        await until(pilot, lambda: getattr(pilot.app.screen, "shown", None))
        assert pilot.app.screen.shown[0].name == "gps_loss by receiver_off on ardupilot"
        await pilot.press("enter")
        plan = pilot.app.state.session.plan
        assert (plan.scenario.id, plan.firmware.name) == ("gps_loss", "copter")


class PauseAt(Observer):
    def __init__(self, session, moment):
        self.session, self.moment = session, moment

    def tick(self, flight):
        if flight.link.now == self.moment:
            self.session.live_judge._next = 0
            self.session.live_judge.tick(flight)
            flight.controls.paused = True


@pytest.fixture
def scene(request, monkeypatch, stored, manual, cli):
    start = sessions.Session.start

    def start_and_pause(session):
        session.flight.observers.append(PauseAt(session, 33.0))
        start(session)

    async def show(pilot):
        name, app = request.param, pilot.app
        await until(pilot, lambda: app.screen.catalogue)
        if name in ("cockpit", "help"):
            session = await launch(pilot, "gusty")
            await until(pilot, lambda: "PAUSED" in app.screen.status.text and not session.events)
            entries = app.screen.messages.entries
            entries.remove(
                next(each for each in entries if isinstance(each, Launched))
            )  # it holds paths
            app.screen.messages.draw()
            app.screen.follow(True)
        elif name not in ("start", "investigations", "manual", "studies", "coverage"):
            await to_runs(pilot)
        keys = {
            "help": ["question_mark"],
            "manual": ["3"],
            "studies": ["4"],
            "coverage": ["5"],
            "investigations": ["6", "right"],
            "compare": ["down", "c", "up", "c"],
            "run": ["enter", "w"],
            "trace": ["enter", "t"],
            "report": ["enter", "r"],
        }
        for key in keys.get(name, ()):
            await app.workers.wait_for_complete()
            await pilot.press(key)
        for _ in range(3):
            await pilot.pause()
            await until(pilot, lambda: all(each.is_finished for each in app.workers))

    write(GUSTY, "gusty.yaml")
    if request.param == "investigations":
        fork = Practice()
        fork.commit("Land faster", land=FAST_LANDING)
        fork.harmless()
        cli("investigate", "hop.yaml", *fork.ends(), "--seeds", 2)
        path = next(Path("runs").glob("investigations/*/investigation.json"))
        path.write_text(
            path.read_text().replace(path.parent.name, "an-investigation")
        )  # it hashes paths
    if request.param == "studies":
        cli("experiment", "landing_speed", "--firmware", "trainer", "-n", 3)
    report = next(Path("runs").glob("*gusty*/report.md"))
    report.write_text(
        "".join(
            line
            for line in report.read_text().splitlines(True)[:12]
            if "| Run " not in line and "| Flown " not in line
        )
    )
    monkeypatch.setattr(sessions.Session, "start", start_and_pause)
    return show


@pytest.mark.parametrize("size", [(80, 24), (160, 48)], ids=["80x24", "160x48"])
@pytest.mark.parametrize(
    "scene",
    [
        "start",
        "cockpit",
        "help",
        "runs",
        "run",
        "trace",
        "report",
        "manual",
        "studies",
        "coverage",
        "investigations",
        "compare",
    ],
    indirect=True,
)
def test_picture(snap_compare, scene, size):
    assert snap_compare(cockpit(speed="max"), terminal_size=size, run_before=scene)
