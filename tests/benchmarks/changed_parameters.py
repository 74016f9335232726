"""How many changed safety parameters `gate --explore` shows the effect of, beside `hover` and `square`.

Needs `copter` and `px4`. All of one autopilot's change at once, as in one pull request.
"""

import json
import subprocess
import tempfile
from pathlib import Path

from common import FLIGHTDECK, timed

CHANGES = {
    "copter": {
        "BATT_FS_LOW_ACT": (2, 0), "BATT_FS_CRT_ACT": (1, 0), "BATT_LOW_VOLT": (11.4, 10.0),
        "BATT_CRT_VOLT": (10.4, 9.0), "BATT_LOW_TIMER": (10, 60), "BATT_ARM_VOLT": (11.5, 0),
        "FENCE_ENABLE": (1, 0), "FENCE_RADIUS": (200, 600), "FENCE_ALT_MAX": (80, 150), "FENCE_ACTION": (1, 0),
        "FS_THR_ENABLE": (1, 3), "FS_GCS_ENABLE": (1, 0), "FS_GCS_TIMEOUT": (5, 25), "FS_EKF_ACTION": (1, 2),
        "FS_CRASH_CHECK": (1, 0), "FS_VIBE_ENABLE": (1, 0), "FS_OPTIONS": (0, 1), "RTL_ALT": (3000, 1500),
        "DISARM_DELAY": (10, 0), "AVOID_ENABLE": (3, 0),
    },
    "px4": {
        "NAV_RCL_ACT": (2, 3), "NAV_DLL_ACT": (2, 0), "COM_LOW_BAT_ACT": (3, 0), "GF_MAX_HOR_DIST": (200, 0),
        "GF_MAX_VER_DIST": (80, 0), "GF_ACTION": (3, 1), "RTL_RETURN_ALT": (40, 15), "COM_FAIL_ACT_T": (5, 20),
    },
}  # fmt: skip


def gate(folder, firmware, side, *words):
    values = {name: pair[side] for name, pair in CHANGES[firmware].items()}
    Path(folder, "ours.param").write_text(
        "".join(f"{name} {value}\n" for name, value in values.items())
    )
    command = [
        FLIGHTDECK,
        "gate",
        "hover",
        "square",
        "--firmware",
        firmware,
        "--param-file",
        "ours.param",
        "--json",
    ]
    done = subprocess.run(
        [*command, *words], cwd=folder, capture_output=True, text=True, check=False
    )
    return json.loads(done.stdout or print(done.stderr))


for firmware, changes in CHANGES.items():
    with tempfile.TemporaryDirectory() as folder:
        gate(folder, firmware, 0, "--update", "--seeds", "1")
        seconds, outcomes = timed(lambda: gate(folder, firmware, 1, "--explore"))  # noqa: B023
    shown = {
        name: effect for outcome in outcomes for name, effect in outcome["params_moved"].items()
    }
    for name in changes:
        print(" ", shown.get(name, f"{name}: NOT SHOWN"))
    print(
        f"{firmware}: {len(shown)} of {len(changes)} in {seconds:.0f} s; target 18 of 20",
        flush=True,
    )
