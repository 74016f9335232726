"""What the benchmarks share. Each prints ratios of things that it timed within one run."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

FLIGHTDECK = str(Path(sys.executable).with_name("flightdeck"))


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
