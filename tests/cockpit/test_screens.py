"""The screens of stored runs and studies."""

from pathlib import Path

import pytest
from driving import cockpit, complaints, settled, to_runs, until
from helpers import write
from practice import DYING, FAST_LANDING, Practice

import flightdeck


async def to_run(pilot):
    await to_runs(pilot)
    await pilot.press("enter")
    await until(pilot, lambda: hasattr(pilot.app.screen, "plots"))
    return pilot.app.screen


def plotted(screen):
    return [[each.text for each in panel.curves] for panel in screen.plots.view.panels]


async def test_runs_are_named_sorted_and_deleted(stored):
    async with cockpit().run_test() as pilot:
        await to_runs(pilot)
        screen = pilot.app.screen
        await settled(pilot, "down", "n", *"a [b]", "enter", "s", *"name", "enter")
        assert [each.name for each in screen.shown] == ["a [b]", "", ""]
        assert flightdeck.load_run("a [b]").scenario == "hover"
        await settled(pilot, "s", *"started", "enter")
        assert (screen.chosen.name, screen.table.cursor_row) == ("a [b]", 1)
        await settled(pilot, "d", "enter", "n")
        assert len(list(Path("runs").glob("2*"))) == 3
        await settled(pilot, "d", "y")
        assert [each.name for each in screen.shown] == ["", ""]
        assert len(list(Path("runs").glob("2*"))) == 2


async def test_the_viewer_plots_overlays_zooms_and_keeps_one_cursor(stored):
    async with cockpit().run_test(size=(120, 40)) as pilot:
        screen = await to_run(pilot)
        await settled(pilot, "x", *"all", "enter", "p", *"climb", "enter", "a", *"alt/2", "enter")
        assert plotted(screen) == [["climb", "alt/2"]]
        await settled(pilot, "p", *"abs(rol)", "enter")
        assert "Did you mean 'roll'" in str(pilot.app.screen.query_one("#about").content)
        await settled(pilot, "escape", "o", *"hover_000001", "enter", "tab", "tab")
        assert "a " in screen.plots.text.split("\n")[0]
        whole, row = screen.plots.length, screen.table.cursor_row
        await pilot.press("plus", "plus", "less_than_sign", "less_than_sign", "less_than_sign")
        assert screen.plots.length == pytest.approx(whole / 4)
        assert screen.table.cursor_row < row
        await pilot.press("end", "up", "up")
        moment, log = screen.rows[-3].at, screen.review.log
        assert (screen.plots.cursor, screen.map.scene.here[0]) == (
            moment,
            log.value("north", moment),
        )
        await settled(pilot, "tab", "tab", "tab", "home", "down", "enter")
        assert '"at"' in pilot.app.screen.table.text


async def test_a_run_is_rewound_from_the_cursor(stored):
    async with cockpit().run_test() as pilot:
        moment = (await to_run(pilot)).moment
        await pilot.press("R")
        await until(
            pilot, lambda: pilot.app.current_mode == "cockpit" and pilot.app.screen.is_mounted
        )
        await until(pilot, lambda: "You have the controls" in pilot.app.screen.answer.text)
        assert pilot.app.state.session._flight.watched.link.now == pytest.approx(moment, abs=0.11)


async def test_runs_are_filtered_and_a_damaged_one_is_listed_and_refused(stored):
    async with cockpit().run_test() as pilot:
        await to_runs(pilot)
        screen = pilot.app.screen
        assert [each.verdict for each in screen.shown] == ["fail", "pass", "damaged"]
        await settled(pilot, "slash", *"hover dam", "enter", "enter")
        assert (len(screen.shown), pilot.app.screen, "is damaged" in complaints(pilot.app)) == (
            1,
            screen,
            True,
        )


async def test_a_run_jumps_to_its_worst_moment_plays_and_flies_again(stored, gusty):
    worst = gusty.criteria[1]
    async with cockpit(speed="max").run_test() as pilot:
        screen = await to_run(pilot)
        await settled(pilot, "left", "w")
        assert (screen.moment, plotted(screen)[0]) == (worst.at, ["tilt"])
        await pilot.press("space")
        await until(pilot, lambda: screen.moment > worst.at + 1)
        await pilot.press("space", "y")
        assert pilot.app.clipboard == gusty.reproduce
        await pilot.press("e", *["tab"] * 5, "t")
        assert pilot.app.clipboard.startswith("MAVExplorer.py /")
        await until(pilot, lambda: pilot.app.screen.plot.cursor == worst.at)
        await settled(pilot, "escape", "r")
        await until(pilot, lambda: pilot.app.screen.query("Reader"))
        await until(
            pilot,
            lambda: any("## " in each for each in pilot.app.screen.query_one("Reader").sections),
        )
        await pilot.press("escape", "f")
        await until(pilot, lambda: pilot.app.state and pilot.app.state.session.result)
        assert pilot.app.state.session.result.digest == gusty.digest


async def test_a_run_without_its_recordings_still_opens(stored):
    for name in (
        "telemetry.tlog",
        "flight.bin",
        "flight.json",
        "manifest.json",
        "events.jsonl",
        "report.md",
    ):
        next(Path("runs").glob(f"*gusty*/{name}")).unlink()
    async with cockpit().run_test() as pilot:
        screen = await to_run(pilot)
        await settled(pilot, "w", "t", "r", *["tab"] * 5, "m", "m", "z", "plus", "p", "escape")
        assert "no data" in screen.plots.text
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


@pytest.mark.usefixtures("on_the_trainer")
async def test_a_campaign_is_started_fills_and_opens_its_worst_run():
    write("steps: [{takeoff: 3}]\nexpect: [{id: low, never: alt > 9}]", "hop.yaml")
    async with cockpit(jobs=2).run_test() as pilot:
        await pilot.press("4")
        screen = pilot.app.screen
        await pilot.press("n", *"hop", "enter")
        await until(pilot, lambda: pilot.app.screen.heading == "Campaign of hop")
        await pilot.press("3", "enter")
        await until(pilot, lambda: "✓ PASS" in screen.answer.text and "█" in screen.histogram.text)
        await settled(pilot, "w")
        assert pilot.app.screen.run.result == screen.conclusions.arms[""].worst[1]
        await settled(pilot, "escape", "enter", "down", "down", "enter")
        assert pilot.app.screen.run.result.seed == 2


async def test_an_investigation_is_started_followed_and_its_culprit_opened():
    fork = Practice()
    culprit = fork.commit("Land [b]faster", land=FAST_LANDING)
    fork.harmless()
    async with cockpit().run_test(size=(100, 30)) as pilot:
        await pilot.press("6", "n")
        pilot.app.screen.query_one("Input").value = f"fork {fork.start} HEAD hop.yaml"
        await pilot.press("enter")
        screen = pilot.app.screen
        await until(pilot, lambda: screen.overlay and not screen.record.study.doing, 120)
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
        await until(pilot, lambda: "cancelled" in screen.record.study.doing)


async def test_an_uncovered_item_flies_with_one_key(cli):
    write("#!/bin/sh\nexit 1", "arducopter").chmod(0o755)
    cli("firmware", "add", "arducopter")
    async with cockpit().run_test() as pilot:
        await pilot.press("5")
        await until(pilot, lambda: getattr(pilot.app.screen, "shown", None))
        assert pilot.app.screen.shown[0].name == "gps_loss by receiver_off on ardupilot"
        wind = {e.name: e.scenario for e in pilot.app.screen.shown if e.name.startswith("wind")}
        assert wind["wind by air on ardupilot"].stem == "wind_hold"
        assert wind["wind by world on ardupilot"] is None  # which only Gazebo has
        await pilot.press("enter")
        plan = pilot.app.state.session.plan
        assert (plan.scenario.id, plan.firmware.name) == ("gps_loss", "copter")
