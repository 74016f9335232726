"""Processor time and memory for each vehicle, with 20 copters against 2. Give it ArduCopter's name."""

import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from common import FLIGHTDECK, report

STEPS = "[{takeoff: 10}, {goto: {north: 40}}, land]"


def processor_seconds():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def cost(count, firmware, folder):
    """For each vehicle: the seconds of all processes, and the peak of their shared-out memory."""
    scenario = Path(folder, f"row_of_{count}.yaml")
    rows = (f"  v{n}: {{east: {5 * n}, steps: {STEPS}}}\n" for n in range(count))
    scenario.write_text("vehicles:\n" + "".join(rows))
    words = [FLIGHTDECK, "run", scenario, "--firmware", firmware, "--runs-dir", folder]
    before, peak = processor_seconds(), 0
    flight = psutil.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while flight.poll() is None:
        with suppress(psutil.Error):
            everyone = [flight, *flight.children(recursive=True)]
            peak = max(peak, sum(each.memory_full_info().pss for each in everyone))
        time.sleep(0.3)
    assert flight.returncode == 0, f"{scenario.name} did not pass"
    return (processor_seconds() - before) / count, peak / count / 1e6


def main(firmware):
    with tempfile.TemporaryDirectory() as folder:
        pairs = [[cost(count, firmware, folder) for count in (2, 20)] for _ in range(3)]
    for index, (name, unit) in enumerate([("processor time", "s"), ("memory", "MB")]):
        ratios = [many[index] / few[index] for few, many in pairs]
        report(f"{name}, 20 / 2 ({pairs[0][0][index]:.1f} {unit} each)", ratios, "at most 1.5")


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "copter")
