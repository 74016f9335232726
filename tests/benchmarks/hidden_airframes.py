"""How well `fit` recovers aircraft that were drawn at random, from their logs alone.

    hidden_airframes.py [--count N] [--first SEED] FIRMWARE...

Each flies one mission, in a wind where the simulator has one. Its log loses the simulator's truth and
parameters, and is fitted. The hidden and the fitted aircraft then fly another mission. All is written
into the current folder.
"""

import argparse
import json
import math
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml
from common import FLIGHTDECK
from pymavlink import DFReader
from pyulog import ULog

from flightdeck.engine.firmware.aircraft.design import design_of
from flightdeck.engine.firmware.aircraft.model import layout_of
from flightdeck.engine.spec.aircraft import read_aircraft

LIMITS = {"throttle": 3, "drag": 10, "energy": 5}
"""Per cent."""
FAST = {"ardupilot": {"WPNAV_SPEED": 1500}, "px4": {"MPC_XY_VEL_MAX": 16}}


def draw(rng):
    mass = math.exp(rng.uniform(math.log(0.5), math.log(25)))
    cells = rng.choice([3, 4] if mass < 2 else [4, 6] if mass < 8 else [6, 12])
    current = mass * rng.uniform(110, 220) / (cells * 4)
    diagonal = 0.36 * mass**0.45 * rng.uniform(0.85, 1.2)
    return {
        "frame": rng.choice(["quad", "X", "hexa", "hexax", "octa"][: 2 if mass < 2 else 5]),
        "mass": round(mass, 2),
        "diagonal": round(diagonal, 2),
        "hover": {"throttle": round(rng.uniform(0.2, 0.52), 3), "current": round(current, 1)},
        "cruise": {"speed": rng.randint(10, 15), "lean": round(rng.uniform(9, 26), 1)},
        "battery": {
            "cells": cells,
            "capacity": round(current * rng.uniform(15, 35) / 60 * 1000, -1),
            "resistance": round(cells * 4.2 * rng.uniform(0.02, 0.07) / current, 4),
        },
    }


def scenario(legs, wind, direction):
    items = [{"takeoff": 20}]
    for speed, north, east, alt in legs:
        items += [{"speed": speed}, {"waypoint": {"north": north, "east": east, "alt": alt}}]
    params = FAST | {
        "ardupilot": FAST["ardupilot"] | {"SIM_WIND_SPD": wind, "SIM_WIND_DIR": direction}
    }
    return yaml.safe_dump({"params": params, "steps": [{"mission": [*items, "land"]}]})


def answer_of(*words):
    done = subprocess.run(
        [FLIGHTDECK, *map(str, words), "--json"], capture_output=True, text=True, check=False
    )
    if not done.stdout:
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout)


def fly(path, aircraft, firmware):
    (result,) = answer_of("run", path, "--aircraft", aircraft, "--firmware", firmware)
    if result["verdict"] != "pass":
        raise RuntimeError(f"{aircraft.name}: {result['reason']}")
    return result


def without_the_simulator(run, folder):
    if (path := run / "flight.ulg").exists():
        log = ULog(str(path))
        log.data_list[:] = [topic for topic in log.data_list if "groundtruth" not in topic.name]
        for name in [name for name in log.initial_parameters if name.startswith(("SIM_", "SIH_"))]:
            del log.initial_parameters[name]
        log.write_ulog(str(folder / path.name))
        return folder / path.name
    reader = DFReader.DFReader_binary(str(run / "flight.bin"))
    with (folder / "flight.bin").open("wb") as file:
        while record := reader.recv_msg():
            name = record.Name if record.get_type() == "PARM" else record.get_type()
            if not name.startswith("SIM"):
                file.write(record.get_msgbuf())
    return folder / "flight.bin"


def errors_of(seed, firmware):
    rng, folder = random.Random(seed), Path(f"{firmware}-{seed}")
    folder.mkdir(exist_ok=True)
    hidden, fitted, keys = folder / "hidden.yaml", folder / "fitted.yaml", draw(rng)
    hidden.write_text(yaml.safe_dump(keys))
    wind = (round(rng.uniform(0, 4), 1), rng.randrange(360))
    first = [(13, 300, 0, 20), (13, 0, 60, 35), (6, 0, 160, 25), (9, 0, 0, 20)]
    (folder / "first.yaml").write_text(scenario(first, *wind))
    (folder / "other.yaml").write_text(
        scenario([(8, -200, 0, 50), (11, -200, 400, 30), (4, -150, 400, 15)], 2, 90)
    )
    log = without_the_simulator(Path(fly(folder / "first.yaml", hidden, firmware)["path"]), folder)
    answer_of("fit", log, "--mass", keys["mass"], "--out", fitted, "--force", "--no-check")
    designs = [design_of(file, layout_of(file)) for file in map(read_aircraft, (hidden, fitted))]
    leans = [keys["cruise"]["lean"], designs[1].drag.cruise_at(keys["cruise"]["speed"]).lean]
    pairs = {
        "throttle": [design.hover_throttle for design in designs],
        "drag": [math.tan(math.radians(lean)) for lean in leans],
        "energy": [
            fly(folder / "other.yaml", file, firmware)["metrics"]["energy_used"]["value"]
            for file in (hidden, fitted)
        ],
    }
    return keys, {name: 100 * (found / true - 1) for name, (true, found) in pairs.items()}


def is_recovered(seed, firmware):
    try:
        keys, errors = errors_of(seed, firmware)
    except RuntimeError as error:
        print(f"{firmware} {seed}: {error}", flush=True)
        return False
    shown = ", ".join(f"{name} {error:+.1f}%" for name, error in errors.items())
    print(f"{firmware} {seed}: {keys['mass']} kg {keys['frame']}: {shown}", flush=True)
    return all(abs(errors[name]) <= limit for name, limit in LIMITS.items())


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("firmware", nargs="+")
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2)
    given = parser.parse_args()
    seeds = range(given.first, given.first + given.count)
    for firmware in given.firmware:
        with ThreadPoolExecutor(given.jobs) as pool:
            recovered = sum(pool.map(is_recovered, seeds, [firmware] * given.count))
        print(f"{firmware}: {recovered} of {given.count} within {LIMITS}; target 18 of 20")


if __name__ == "__main__":
    main()
