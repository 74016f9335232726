"""What the benchmarks share. Each prints ratios of things that it timed within one run."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

FLIGHTDECK = str(Path(sys.executable).with_name("flightdeck"))


CLIMB = """
import sys
from pymavlink import mavutil

link, height = mavutil.mavlink_connection(sys.argv[1]), float(sys.argv[2])
link.wait_heartbeat()
link.set_mode("GUIDED")
link.arducopter_arm()
link.motors_armed_wait()
takeoff = mavutil.mavlink.MAV_CMD_NAV_TAKEOFF
link.mav.command_long_send(link.target_system, 1, takeoff, 0, 0, 0, 0, 0, 0, 0, height)
while link.recv_match(type="GLOBAL_POSITION_INT", blocking=True).relative_alt < 950 * height:
    pass
"""
TEST = """
import pytest

@pytest.mark.parametrize("number", range(COUNT))
def test_it_climbs(vehicle, number):
    height = 3 + number / 100
    vehicle.do({"program": ["{python}", "climb.py", "{mavlink}", str(height)]})
    assert abs(vehicle.value("true.alt") - height) < 1
    vehicle.do("land")
"""


def write_companion_tests(folder, count):
    """In each test a pymavlink program climbs to another height."""
    (folder / "climb.py").write_text(CLIMB)
    (folder / "test_climb.py").write_text(TEST.replace("COUNT", str(count)))


def timed(function):
    began = time.perf_counter()
    value = function()
    return time.perf_counter() - began, value


def command(*words):
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout


def report(name, values, target, unit=""):
    values = sorted(values)
    spread = f" ({values[0]:.3g} to {values[-1]:.3g}, n={len(values)})" if len(values) > 1 else ""
    print(f"{name}: {statistics.median(values):.3g}{unit}{spread}; target {target}", flush=True)
