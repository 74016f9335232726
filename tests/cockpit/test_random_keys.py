"""Thousands of seeded random keys, on every screen. None may end the cockpit."""

import asyncio
import random
import shutil
from contextlib import nullcontext
from pathlib import Path

import pytest
from driving import cockpit, launch, until
from textual.events import Key
from textual.widgets import Input

import flightdeck
from flightdeck.actions import ACTIONS, textual_key
from flightdeck.engine.evidence.stored_run import StoredRun
from flightdeck.engine.viewing.review import Review
from flightdeck.screens.compare import CompareScreen
from flightdeck.screens.run import RunScreen

ROUNDS, BURST = 5, 25
QUITS = ("q", "ctrl+q")
ROOTS = ("/", "~")
"""In a path that is being typed, these would lead out of the test's folder."""
BOUND = {key for actions in ACTIONS.values() for action in actions for key in action.keys.split()}
KEYS = sorted(BOUND - set(QUITS)) + ["enter", "escape", "tab", "down", "backspace", "end", "y"] * 4
WAYS = {
    "StartScreen": ("start", []),
    "CockpitScreen": ("cockpit", []),
    "Pick": ("cockpit", ["p"]),
    "MessagesScreen": ("cockpit", ["/"]),
    "ParametersScreen": ("cockpit", ["P"]),
    "InspectorScreen": ("cockpit", ["I"]),
    "HealthScreen": ("cockpit", ["H"]),
    "RunsScreen": ("runs", []),
    "RunScreen": ("run", []),
    "TraceScreen": ("run", ["t"]),
    "ReportScreen": ("run", ["r"]),
    "CompareScreen": ("compare", []),
    "ManualScreen": ("manual", []),
    "StudiesScreen": ("studies", []),
    "CoverageScreen": ("coverage", []),
    "InvestigationsScreen": ("investigations", []),
}
"""For each screen, where to begin and the keys that open it from there."""


async def press(app, key):
    app.post_message(Key(textual_key(key), key if len(key) == 1 else None))
    await asyncio.sleep(0)
    while app.is_running and (app._typed or app._message_queue.qsize()):
        await asyncio.sleep(0.001)


async def open_screen(pilot, start, keys, run):
    app, opened = pilot.app, asyncio.Event()
    await until(pilot, lambda: all(worker.is_finished for worker in app.workers))
    app.call_later(app.go_to, "runs" if start in ("run", "compare") else start)
    app.call_later(opened.set)
    await opened.wait()
    folder = Path(shutil.copytree(run.path, Path("runs", run.run_id), dirs_exist_ok=True))
    if start == "run":
        await app.push_screen(RunScreen(Review(folder)))
    elif start == "compare":
        await app.push_screen(CompareScreen(StoredRun(folder), StoredRun(folder)))
    elif start == "cockpit":
        await press(app, "ctrl+]")
    for key in keys:
        await press(app, key)
        await until(pilot, lambda: all(worker.is_finished for worker in app.workers))


async def press_at_random(firmware, run, seed, rounds=ROUNDS):
    draw, seen = random.Random(seed), set()
    async with cockpit(firmware=firmware, speed=2, jobs=1).run_test(size=(80, 24)) as pilot:
        app = pilot.app
        await launch(pilot)
        for start, keys in [*WAYS.values()] * rounds:
            await open_screen(pilot, start, keys, run)
            for key in draw.choices(KEYS, k=BURST):
                seen.add(type(app.screen).__name__)
                if not (isinstance(app.focused, Input) and key in ROOTS):
                    await press(app, key)
                assert app.is_running, f"it ended on {key}"
    assert WAYS.keys() - seen == set()


@pytest.fixture(autouse=True)
def harmless_surroundings(monkeypatch, tmp_path, server, stored):
    """The shell and the editor do nothing, and firmware comes from a server of the test's own."""
    monkeypatch.setenv("SHELL", "cat")
    for name in ("EDITOR", "VISUAL"):
        monkeypatch.setenv(name, "true")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("flightdeck.app.Flightdeck.suspend", lambda app: nullcontext())


async def test_on_the_trainer(gusty):
    await press_at_random("trainer", gusty, seed=1, rounds=2)


@pytest.mark.firmware
@pytest.mark.parametrize(("name", "seed"), [("copter", 2), ("px4", 3)])
async def test_on_real_firmware(real, name, seed):
    run = flightdeck.run("hover", firmware=real(name), runs_dir="flown")
    await press_at_random(real(name), run, seed)
