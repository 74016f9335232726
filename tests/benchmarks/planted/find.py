"""Sweeps ten planted weaknesses at the default interval, and says how long each shows."""

import json
import subprocess
import sys
from pathlib import Path

PLANTED = {
    "parameters": {"rc_loss": "ceiling", "link_loss": "road", "battery_drain": "mast", "take_over": "wall"},
    "script": {"rc_loss": "crash", "gps_loss": "crash", "gps_degradation": "crash"},
    "program": {"gps_loss": "crash", "gps_degradation": "crash", "battery_drain": "crash"},
}  # fmt: skip

for name in sys.argv[1:] or PLANTED:
    faults = [word for fault in PLANTED[name] for word in ("--fault", fault)]
    command = [
        sys.executable,
        "-m",
        "flightdeck",
        "sweep",
        Path(__file__).with_name(f"{name}.yaml"),
    ]
    done = subprocess.run(
        [*command, *faults, "--firmware", "copter", "--json"], capture_output=True, check=False
    )
    findings = json.loads(done.stdout or sys.exit(done.stderr.decode()))["findings"]
    for fault, cause in PLANTED[name].items():
        own = (
            each["summary"] for each in findings if (each["fault"], each["cause"]) == (fault, cause)
        )
        print(name, next(own, f"{fault}: MISSED"), flush=True)
