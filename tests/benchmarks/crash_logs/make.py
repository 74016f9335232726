"""Makes labelled logs in the current folder: `make.py FIRST_SEED TROUBLED HEALTHY`.

A flight counts if its fault was proven, or if what it was to show truly happened. A healthy one must not have crashed.
"""

import itertools
import json
import random
import shutil
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

import numpy as np
import yaml
from flights import RIGS, draw
from traces import without_traces

import flightdeck
from flightdeck.engine.evidence.flight_json import logs_of

BATCH = 40


def written(seed, healthy):
    flight, folder = draw(seed, healthy), Path("flights", f"{'h' if healthy else 't'}{seed}")
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{folder.name}.yaml"
    requires = {"requires": {"autopilot": RIGS[flight.rig][1]}}
    path.write_text(
        yaml.safe_dump(requires | flight.scenario, sort_keys=False, default_flow_style=None)
    )
    if flight.airframe:
        (folder / "aircraft.yaml").write_text(yaml.safe_dump(flight.airframe))
    return flight, path


def crash_of(result):
    return next((check.at for check in result.checks if check.id == "crash" and check.at), None)


def happened(flight, result, truth):
    """By the simulator's truth, which the diagnosis never sees."""
    height = truth.series("true.alt")
    if not len(height) or height.v.max() < 5 or result.verdict in ("error", "skipped"):
        return False
    if result.faults or any("fault" in step for step in flight.scenario["steps"]):
        return bool(result.faults) and result.faults[0].activated
    changed = [step.end for step in result.steps if step.kind == "set_param" and step.end]
    after = (changed[0] + 0.5, changed[0] + 20) if changed else (0, 0)
    crash = crash_of(result)
    match flight.trouble:
        case "" | "power_loss":
            return not crash and (bool(flight.trouble) or not result.ended_airborne)
        case "oscillation":
            rates = truth.series("true.rate").between(*after).v
            return bool(changed) and (bool(crash) or np.median(rates) > 30)
        case "low_thrust":
            throttle = truth.series("throttle").between(after[0], min(after[1], crash or np.inf)).v
            return len(throttle) > 10 and np.median(throttle) > 90
        case "stall":
            sink = truth.series("true.climb")
            path = np.degrees(np.arctan2(sink.v, truth.series("airspeed").at(sink.t)))
            attack = truth.series("true.pitch").at(sink.t) - path
            return ((attack > 20) & (height.at(sink.t) > 5)).sum() > 10
    return bool(crash)


def keep(flight, result, name):
    run, rng = Path(result.path), random.Random(name)
    source = next(path for path in (run / "flight.bin", run / "flight.ulg") if path.exists())
    share = rng.uniform(0.8, 0.97) if flight.trouble == "power_loss" else 1
    Path(name + source.suffix).write_bytes(
        without_traces(source.read_bytes(), rng.random() < 0.25, share)
    )
    if share == 1:
        shutil.copy(run / "telemetry.tlog", f"{name}.tlog")
    began = [fault.injected_at for fault in result.faults]
    label = {
        "rig": flight.rig,
        "cause": flight.trouble,
        "motor": flight.motor,
        "crash": crash_of(result),
    }
    label |= {"log": name + source.suffix, "at": began[0] if began else None}
    Path(f"{name}.json").write_text(json.dumps(label))


def make(first, count, healthy):
    seeds, kept = itertools.count(first), 0
    while kept < count:
        batch = [
            written(seed, healthy) for seed in itertools.islice(seeds, min(BATCH, count - kept + 2))
        ]
        for firmware in ("copter", "plane", "px4"):
            own = [(flight, path) for flight, path in batch if RIGS[flight.rig][0] == firmware]
            paths = [path for _, path in own]
            results = flightdeck.run_suite(paths, firmware=firmware, runs_dir="runs") if own else []
            for (flight, path), result in zip(own, results, strict=True):
                if not happened(flight, result, logs_of(Path(result.path)).telemetry):
                    print(
                        f"left out {path.stem} {flight.rig} {flight.trouble}: {result.reason[:150]}",
                        flush=True,
                    )
                elif kept < count:
                    keep(flight, result, path.stem)
                    kept += 1
            shutil.rmtree("runs", ignore_errors=True)


if __name__ == "__main__":
    first, troubled, healthy = map(int, sys.argv[1:])
    make(first, troubled, healthy=False)
    make(first, healthy, healthy=True)
