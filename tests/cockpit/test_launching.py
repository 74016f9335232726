"""The launcher's ways to bring one's own scenario, parameters and firmware."""

import sys
from contextlib import nullcontext
from pathlib import Path

from driving import cockpit, complaints, launch, until
from helpers import write
from textual.events import Key
from textual.widgets import Input

from flightdeck.engine.firmware import registry
from flightdeck.screens.dialogs import Confirm

EDITOR = """
import pathlib, sys
path = pathlib.Path(sys.argv[1])
text = path.read_text()
path.write_text(text.replace("hodl", "hold") if "hodl" in text else text.replace("hold:", "hodl:"))
"""


async def test_a_scenario_is_previewed_edited_and_checked_on_return(monkeypatch):
    monkeypatch.setenv("VISUAL", f"{sys.executable} {write(EDITOR, 'editor.py')}")
    async with cockpit().run_test() as pilot:
        app, screen = pilot.app, pilot.app.screen
        app.suspend = nullcontext
        await until(pilot, lambda: screen.catalogue)
        await pilot.press("slash", *"scenario hover", "enter")
        assert "takeoff: {alt: height}" in screen.query_one("#about").text
        await pilot.press("e")
        assert isinstance(app.screen, Confirm)
        assert "my_hover.yaml:" in app.screen.question
        assert "Did you mean 'hold'" in app.screen.question
        await pilot.press("y")
        assert "my_hover.yaml is valid" in complaints(app)
        await until(pilot, lambda: screen.scenario_path == Path("my_hover.yaml").absolute())


async def test_firmware_is_added_and_fetched_and_found(server):
    write("#!/bin/sh\nexit 1", "arduplane").chmod(0o755)
    async with cockpit().run_test() as pilot:
        screen = pilot.app.screen
        await pilot.press("a", *"arduplane", "enter", "enter")
        await until(pilot, lambda: screen.catalogue and "plane" in screen.catalogue.models)
        await pilot.press("g", *"rover", "enter", "enter")
        await until(pilot, lambda: screen._chosen("firmware") == "rover")
        await pilot.press("slash", *"plane_circuit", "enter")
        chosen = [screen._chosen(each) for each in ("firmware", "scenario")]
        assert (chosen, list(registry.registered())) == (
            ["plane", "plane_circuit"],
            ["plane", "rover"],
        )


async def test_a_parameter_file_is_flown_and_shows_as_a_difference_from_the_default():
    write("WPNAV_SPEED 300", "mine.parm")
    async with cockpit(speed=20).run_test() as pilot:
        await until(pilot, lambda: pilot.app.screen.catalogue)
        await pilot.press("p", *"mine.parm", "enter")
        session = await launch(pilot)
        await pilot.press("P", "d")
        screen = pilot.app.screen
        await until(
            pilot, lambda: session.defaults and any(e.source == "mine.parm" for e in screen.shown)
        )
        await pilot.press("slash", *"wpnav_speed", "enter", "enter", *"450", "enter")
        await until(pilot, lambda: screen.shown[0].value == 450)
        assert screen.shown[0].default not in (300, 450)
    assert (
        "set_param: {WPNAV_SPEED: 450}"
        in Path(session.result.path, "inputs/hand_flight.yaml").read_text()
    )


async def test_keys_in_one_burst_reach_the_dialog_that_the_first_opens_and_tab_completes():
    write("WPNAV_SPEED 300", "aircraft.param")
    async with cockpit().run_test() as pilot:
        app, screen = pilot.app, pilot.app.screen
        await until(pilot, lambda: screen.catalogue)
        for key in "paircraft":  # `a` alone would add firmware
            app.post_message(Key(key, key))
        await until(pilot, lambda: [e for e in app.screen.query(Input) if e._suggestion])
        await until(pilot, lambda: app.screen.query_one(Input).value == "aircraft")
        assert app.screen_stack[:-1] == [screen]
        await pilot.press("tab", "enter")
        await until(pilot, lambda: "aircraft.param" in screen.query_one("#about").text)
