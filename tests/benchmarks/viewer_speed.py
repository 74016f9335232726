"""The viewer on a log of 100 MB, on a real pty of 160x48. Needs `copter`."""

import statistics
import tempfile
import time
from pathlib import Path

from cockpit_speed import Terminal
from common import FLIGHTDECK, command, report, timed

import flightdeck

LONG_FLIGHT = """
params: {LOG_BITMASK: 589823}  # with every IMU sample and attitude at the loop's rate
steps:
  - takeoff: 10
  - repeat: 12
    steps: [{goto: {north: 80}}, {goto: {north: 0, east: 40}}]
"""


def opening(path, runs):
    terminal = Terminal(FLIGHTDECK, str(path), "--runs-dir", runs)
    return terminal.read(60, b" mode") - terminal.began, terminal


def redrawing(terminal, key):
    """Until the last byte of the picture."""
    terminal.read(0.15)
    began, last = time.perf_counter(), None
    terminal.press(key)
    while True:
        before = terminal.received
        terminal.read(0.002)
        if terminal.received > before:
            last = time.perf_counter()
        elif last and time.perf_counter() - last > 0.1:
            return (last - began) * 1000


def main():
    with tempfile.TemporaryDirectory() as runs:
        scenario = Path(runs, "long.yaml")
        scenario.write_text(LONG_FLIGHT)
        log = Path(flightdeck.run(scenario, firmware="copter", runs_dir=runs).path, "flight.bin")
        print(f"log: {log.stat().st_size / 1e6:.0f} MB")
        ratios = []
        for _ in range(5):
            seconds, terminal = opening(log, runs)
            terminal.close()
            ratios.append(seconds / timed(lambda: command(FLIGHTDECK, "report", str(log)))[0])
        report("opening / report", ratios, "2 at most")
        _, terminal = opening(log, runs)
        for view in ("vibration", "attitude"):
            terminal.press("v")
            terminal.read(5, b"narrow")
            terminal.press(f"{view}\r")
            terminal.read(3)
            times = [redrawing(terminal, key) for key in "+<+<>>--" * 6]
            slowest = statistics.quantiles(times, n=20)[-1]
            report(f"pan or zoom of {view}, median", times, "50", " ms")
            report(f"pan or zoom of {view}, 95th percentile", [slowest], "50", " ms")
        terminal.close()


if __name__ == "__main__":
    main()
