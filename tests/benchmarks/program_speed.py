"""Programs on the vehicle's clock against the same on wall time, and what a busy machine costs them.

Give it a firmware, and scenarios whose first step runs a program.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import report

from flightdeck.engine.events import StepEnded, StepStarted
from flightdeck.engine.execution.planning import plan_suite
from flightdeck.engine.flight.runner import fly
from flightdeck.engine.settings import load_settings

REPEATS = 5


def first_step(scenario, firmware, folder):
    """Its wall seconds and its simulated ones."""
    stamps = []

    def listen(event):
        if isinstance(event, StepStarted | StepEnded) and "/" not in event.id:
            stamps.append(time.perf_counter())

    (plan,) = plan_suite([scenario], load_settings(firmware=firmware, runs_dir=folder))
    result = fly(plan, listen)
    assert result.passed, result.reason
    return stamps[1] - stamps[0], result.steps[0].end - result.steps[0].start


def on_wall_time(scenario, firmware, folder):
    """ROS 2 has no such mode, so it is held to real time by `speed`."""
    text = Path(scenario).read_text()
    if "ros2: true" in text:
        text = text.replace("ros2: true", "ros2: true, speed: 1")
    else:
        text = text.replace("  - program:", "  - clock: wall\n    program:", 1)
    with tempfile.NamedTemporaryFile("w", suffix=".yaml", dir=Path(scenario).parent) as file:
        file.write(text)
        file.flush()
        return first_step(file.name, firmware, folder)[0]


def lost_to_load(scenario, firmware, folder):
    quiet = min(first_step(scenario, firmware, folder)[0] for _ in range(3))
    loops = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(os.cpu_count())]
    try:
        return [first_step(scenario, firmware, folder)[0] / quiet for _ in range(REPEATS)]
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()


def main(firmware, scenarios):
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, "plain.yaml")
        plain.write_text("steps: [{hold: 60s}]")
        report(
            "without a program: time under load / quiet",
            lost_to_load(plain, firmware, folder),
            "none",
        )
        for scenario in scenarios:
            name, wall = Path(scenario).stem, on_wall_time(scenario, firmware, folder)
            ratios = [wall / first_step(scenario, firmware, folder)[0] for _ in range(REPEATS)]
            report(
                f"{name}: speed on the vehicle's clock / on wall time",
                ratios,
                "25, and 10 for ROS 2",
            )
            loss = lost_to_load(scenario, firmware, folder)
            report(f"{name}: time under load / quiet", loss, "as without a program")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
