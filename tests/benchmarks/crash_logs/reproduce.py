"""Runs `fromlog --check` on the first crashes that `make.py` made: `reproduce.py FOLDER COUNT`.

A claim is true if the simulated aircraft truly crashed, with the same fault, within 5 s of the hidden crash
or a tenth of the flight, and as near to its true place as `--check` promises.
"""

import json
import math
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

from common import FLIGHTDECK

from flightdeck.engine.evidence.flight_json import logs_of
from flightdeck.engine.faults import FAULTS
from flightdeck.engine.logs.reading import read_log


def truth_of(log, crash):
    """The seconds from the arming to the crash, its true place, and the flight's true extent."""
    armed = log.spans_of("armed")[0].start
    north, east, up = (
        log.series(f"true.{axis}").between(armed, crash).known().v
        for axis in ("north", "east", "amsl")
    )
    extent = max(map(math.hypot, north - north[0], east - east[0], up - up[0]))
    return crash - armed, (north[-1] - north[0], east[-1] - east[0]), extent


def is_true(label, hidden, result):
    crash = next((check["at"] for check in result["checks"] if check["id"] == "crash"), None)
    faults = [fault["kind"] for fault in result["faults"]]
    if not crash or (label["cause"] in FAULTS and label["cause"] not in faults):
        return False
    seconds, place, extent = truth_of(read_log(hidden), label["crash"])
    own_seconds, own_place, _ = truth_of(logs_of(Path(result["path"])).telemetry, crash)
    is_on_time = abs(own_seconds - seconds) <= max(5, seconds / 10)
    return is_on_time and math.dist(place, own_place) <= max(15, extent / 4)


def hit_the_ground(path):
    """An empty battery in the air counts as a crash too, but leaves nothing to see."""
    crash, telemetry = json.loads(path.read_text())["crash"], path.with_suffix(".tlog")
    heights = read_log(telemetry).series("true.amsl").known() if crash else None
    return bool(crash) and heights.at(crash + 0.5) - heights.v[0] < 3


def checked(path):
    label = json.loads(path.read_text())
    with tempfile.TemporaryDirectory() as folder:
        words = [FLIGHTDECK, "fromlog", path.with_name(label["log"]).resolve(), "--check", "--json"]
        done = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
        if not done.stdout:
            print(label["log"], done.stderr[-600:], flush=True)
            return False, False
        found = json.loads(done.stdout)
        is_false = found["reproduced"] and not is_true(
            label, path.with_suffix(".tlog"), found["result"]
        )
    told = (
        "FALSELY reproduced"
        if is_false
        else " ".join(found["trials"][0]["differences"]) or "reproduced"
    )
    print(label["log"], label["rig"], label["cause"], told, flush=True)
    return found["reproduced"], is_false


if __name__ == "__main__":
    labels = sorted(Path(sys.argv[1]).glob("t*.json"), key=lambda path: int(path.stem[1:]))
    crashes = [path for path in labels if hit_the_ground(path)][: int(sys.argv[2])]
    with ThreadPoolExecutor(2) as pool:
        reproduced, false = map(sum, zip(*pool.map(checked, crashes), strict=True))
    print(
        f"{reproduced} of {len(crashes)} called reproduced, {false} of them falsely; target 16 of 20, and none"
    )
