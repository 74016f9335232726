"""Drives the cockpit by keys, waiting on its state and never on the clock."""

import time
from contextlib import asynccontextmanager

from flightdeck.app import Flightdeck
from flightdeck.engine.settings import load_settings


def cockpit(**flags):
    return Flightdeck(load_settings(**flags))


async def until(pilot, found, seconds=60):
    deadline = time.monotonic() + seconds
    while not found():
        assert time.monotonic() < deadline, "it never happened"
        await pilot.pause(0.02)


async def launch(pilot, scenario=None):
    app = pilot.app
    await until(pilot, lambda: app.screen.catalogue)
    if scenario:
        await pilot.press("slash", *scenario, "enter")
    await pilot.press("enter")
    await until(
        pilot,
        lambda: (
            app.current_mode == "cockpit" and app.state.session.ready and app.screen.status.text
        ),
    )
    return app.state.session


@asynccontextmanager
async def flying(scenario=None, size=(80, 24), speed=20):
    async with cockpit(speed=speed).run_test(size=size) as pilot:
        session = await launch(pilot, scenario)
        yield pilot, pilot.app.screen, session


def complaints(app):
    return "\n".join(each.message for each in app._notifications)


async def to_runs(pilot):
    await pilot.press("2")
    await until(pilot, lambda: getattr(pilot.app.screen, "shown", None))


async def settled(pilot, *keys):
    """Each key after the work of the one before."""
    for key in keys or [None]:
        await (pilot.press(key) if key else pilot.pause())
        await until(pilot, lambda: all(each.is_finished for each in pilot.app.workers))
