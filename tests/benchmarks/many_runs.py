"""The runs and coverage screens with 10,000 stored runs against 100, once their index is warm."""

import asyncio
import json
import statistics
import tempfile
import time
from pathlib import Path

from common import report

import flightdeck
from flightdeck.app import Flightdeck
from flightdeck.engine.evidence import index
from flightdeck.engine.settings import load_settings

SCREENS = ("runs", "coverage")


def fill(folder, result, count):
    for number in range(count):
        run = Path(folder, f"20260101T000000Z_hover_{number:06x}")
        run.mkdir(parents=True)
        (run / "result.json").write_text(
            json.dumps(result | {"seed": number, "key": str(number), "tier": "sitl"})
        )
    index.read_index(Path(folder))


async def opening(folder, name):
    index._remembered.cache_clear()  # as in a new process: only the index on disk is warm
    async with Flightdeck(load_settings(runs_dir=folder)).run_test(size=(160, 48)) as pilot:
        while not pilot.app.screen._loaded:
            await asyncio.sleep(0.01)
        began = time.perf_counter()
        pilot.app.action_go(name)
        while not getattr(pilot.app.screen, "shown", None):
            await asyncio.sleep(0.002)
        await pilot.pause(0)
        return time.perf_counter() - began


def main():
    with tempfile.TemporaryDirectory() as root:
        result = flightdeck.run("hover", firmware="trainer", runs_dir=root).to_dict()
        for count in (100, 10_000):
            fill(f"{root}/{count}", result, count)
        for name in SCREENS:
            pairs = [
                [asyncio.run(opening(f"{root}/{count}", name)) for count in (100, 10_000)]
                for _ in range(6)
            ][1:]
            few = statistics.median(each[0] for each in pairs)
            report(
                f"{name}: 10,000 / 100 runs ({few * 1000:.0f} ms)",
                [many / few for few, many in pairs],
                "under 2",
            )


if __name__ == "__main__":
    main()
