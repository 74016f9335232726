"""Small things that many tests need."""

import sys
import textwrap
import time
from pathlib import Path

import numpy as np
import psutil

import flightdeck
from flightdeck.engine.geo import Home
from flightdeck.engine.link.link import Link
from flightdeck.engine.logs.ground import ground_beneath
from flightdeck.engine.logs.recording import EMPTY, Identity, Recording, Series, Span
from flightdeck.engine.vehicles.connect import connect
from flightdeck.engine.vehicles.kinds import KINDS

FLIGHTDECK = [sys.executable, "-m", "flightdeck"]
HEXA = """
frame: hexa
mass: 9
diagonal: 0.86
hover: {throttle: 0.36, current: 52}
cruise: {speed: 15, lean: 20}
battery: {cells: 6, capacity: 22000, resistance: 0.015}
"""
HOP = "inputs: {height: 3}\nsteps: [{takeoff: height}, land]\nexpect: [{id: low, never: alt > 6}]\n"


def write(text, name="case.yaml"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip("\n"))
    return path


def fly(text, firmware="trainer", **options):
    return flightdeck.run(write(text), firmware=firmware, **options)


def vehicle_of(kind, **params):
    """A vehicle on a link to nowhere."""
    link = Link(lambda at, frames: None, lambda event: None)
    vehicle = connect(link, Home(46.5, 7.5, 600), KINDS[kind])
    vehicle.params.values |= params
    return vehicle


def outcome(result):
    return result.verdict, result.category, result.code


def finding(result, id_):
    return next(each for each in result.criteria if each.id == id_)


def wait_for(found, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := found()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def survivors(processes):
    _, alive = psutil.wait_procs(processes, timeout=5)
    return [each for each in alive if each.status() != psutil.STATUS_ZOMBIE]


class Made(Recording):
    """A recording of the given signals at 10 Hz. `true_alt` stands for `true.alt`."""

    format = "made"
    identity = Identity("ardupilot", "copter")
    said = param_changes = ()
    terrain, can_enter_the_ground = None, False

    def __init__(self, **signals):
        super().__init__()
        self.signals = {
            name.replace("true_", "true."): np.asarray(v, float) for name, v in signals.items()
        }

    def read_table(self, name):
        return None

    def fields(self):
        return {}

    @property
    def ground(self):
        return ground_beneath(self, None)

    def height_over_ground(self):
        return self.series("true.alt")

    @property
    def span(self):
        return Span(0.0, (max(map(len, self.signals.values())) - 1) / 10)

    def read_series(self, name):
        values = self.signals.get(name)
        return EMPTY if values is None else Series(np.arange(len(values)) / 10, values, name)


def finished(folder="runs"):
    return sorted(Path(folder).glob("*/result.json"))
