"""Time and memory of each interface, at a usual size and at ten times that. Needs `copter`.

It prints a Markdown table. Give it words, and it measures only the rows whose names hold one.
Memory is that of the largest process.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

from cockpit_speed import Terminal
from common import FLIGHTDECK, command, timed, write_companion_tests
from many_runs import fill

sys.path.append(str(Path(__file__).parents[1]))
from practice import HARD_LANDING, Practice

ENDLESS = "params: {BATT_CAPACITY: 900000}\n"
STARTER = """
import resource, subprocess, sys
code = subprocess.call(sys.argv[1:], stdout=sys.stderr)
print(code, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measured(*words):
    """Seconds and megabytes. A small process starts it, as a child begins with its parent's peak."""
    starter = [sys.executable, "-c", STARTER, *map(str, words)]
    seconds, done = timed(lambda: subprocess.run(starter, capture_output=True, check=False))
    code, kilobytes = map(int, done.stdout.split())
    assert code in (0, 1, 3), done.stderr[-2000:]
    return seconds, kilobytes / 1000


def cli(*words):
    return measured(FLIGHTDECK, *words)


def python(code):
    return measured(sys.executable, "-c", f"import flightdeck\n{code}")


def pytest(*words):
    return measured(sys.executable, "-m", "pytest", "-q", *words)


def cockpit(*words, keys="", until):
    """Up to the moment at which it shows this text, on a real terminal."""
    terminal = Terminal(FLIGHTDECK, *map(str, words))
    if keys:
        terminal.read(60, b"hover")
        terminal.press(keys)
    return closed(terminal, terminal.read(120, until.encode()))


def closed(terminal, ended):
    status = Path(f"/proc/{terminal.process.pid}/status").read_text()
    terminal.close()
    return ended - terminal.began, int(status.partition("VmHWM:")[2].split()[0]) / 1000


def written(name, text):
    (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def circuits(minutes):
    legs = "[{goto: {north: 70, east: 20}}, {hold: 16}, {goto: {north: 0, east: 0}}, {hold: 16}]"
    steps = f"steps: [{{takeoff: 12}}, {{repeat: {minutes}, steps: {legs}}}, land]\n"
    return written(f"flight{minutes}.yaml", f"{ENDLESS}{steps}expect: [{{never: true.tilt > 40}}]")


def hops(count):
    """A folder of scenarios that share nothing but their boot."""
    for number in range(count):
        written(f"hops{count}/hop{number}.yaml", f"steps: [{{takeoff: {3 + number / 20}}}, land]")
    return f"hops{count}"


def mission(items):
    legs = (f"{{waypoint: {{north: {n % 20 * 30}, east: {n // 20 * 30}}}}}" for n in range(items))
    return written(
        f"mission{items}.yaml", f"steps: [{{mission: [{{takeoff: 20}}, {', '.join(legs)}]}}]"
    )


@cache
def flown(minutes):
    """Its cost, and its run."""
    cost = cli("run", circuits(minutes), "--runs-dir", f"long{minutes}")
    return cost, next(Path(f"long{minutes}").glob("2*"))


def run_of(minutes):
    return flown(minutes)[1]


@cache
def stored(count):
    result = json.loads((run_of(2) / "result.json").read_text())
    fill(f"stored{count}", result, count)
    return f"stored{count}"


def gate(count):
    command(FLIGHTDECK, "gate", hops(count), "--update", "--seeds", "2")
    return cli("gate", hops(count))


def fixture_tests(count):
    write_companion_tests(Path(), count)
    return pytest("test_climb.py")


def in_flight(minutes):
    """A hover by hand at full speed, up to this time on the vehicle's clock."""
    terminal = Terminal(FLIGHTDECK, "--runs-dir", f"hand{minutes}")
    for shown, keys in ((b"hover", "\r"), (b"ready to fly", "+" * 8 + "t"), (b"Height", "\r")):
        terminal.read(60, shown)
        terminal.press(keys)
    while terminal.minutes() < minutes:
        terminal.read(0.1)
    return closed(terminal, time.perf_counter())


def investigate(commits):
    """On the trainer, since with real firmware it would time the compiler. One commit is to blame."""
    fork = Practice(f"fork{commits}")
    fork.harmless(commits // 3)
    fork.commit("Land harder", land=HARD_LANDING)
    fork.harmless(commits // 6)
    return cli("investigate", "hop.yaml", *fork.ends(), "--runs-dir", f"asked{commits}")


def tune(flights):
    words = ["--vary", "ATC_RAT_RLL_P=0.01..2", "--vary", "ATC_RAT_RLL_D=0..0.02", "--seeds", 1]
    words += ["--minimise", "roll_error", "--max-flights", flights, "--out", f"tuned{flights}.parm"]
    return cli("search", "roll_steps", *words, "--fresh")


def live(steps):
    step = {"hold": 0.2, "expect": [{"always": "alt > 4"}]}
    stepping = f"for n in range({steps}): vehicle.do({step})"
    return python(f"with flightdeck.launch() as vehicle:\n vehicle.do('takeoff: 5')\n {stepping}")


def fit(minutes):
    log = run_of(minutes) / "flight.bin"
    return cli("fit", log, "--mass", 3, "--no-check", "--out", f"fit{minutes}.yaml")


def sweep(moments):
    every = 40 / moments
    return cli("sweep", circuits(1), "--fault", "rc_loss", "--every", every, "--fresh")


ROWS = [
    ("`run`", 2, "minutes", lambda n: flown(n)[0]),
    ("`run` of a folder", 3, "scenarios", lambda n: cli("run", hops(n))),
    ("`campaign`", 4, "seeds", lambda n: cli("campaign", "square", "-n", n, "--fresh")),
    ("`gate`", 2, "scenarios", gate),
    ("`sweep`", 4, "moments in 40 s", sweep),
    ("`explore`", 20, "flights", lambda n: cli("explore", "--flights", n, "--seed", n)),
    ("`search`, tuning", 8, "flights", tune),
    ("`investigate`, on the trainer", 12, "commits", investigate),
    ("`check`", 50, "waypoints", lambda n: cli("check", mission(n))),
    ("`judge`", 2, "minutes", lambda n: cli("judge", run_of(n))),
    ("`compare`", 2, "minutes", lambda n: cli("compare", run_of(n), "--baseline", run_of(n))),
    ("`report` of a log", 2, "minutes", lambda n: cli("report", run_of(n) / "flight.bin")),
    ("`fromlog`", 2, "minutes", lambda n: cli("fromlog", run_of(n) / "flight.bin", "--out", f"from{n}.yaml")),
    ("`fit`", 2, "minutes", fit),
    ("`runs`", 100, "runs", lambda n: cli("runs", "--runs-dir", stored(n))),
    ("`status`", 100, "runs", lambda n: cli("status", "--runs-dir", stored(n))),
    ("Cockpit: opening a run", 2, "minutes", lambda n: cockpit(run_of(n), until=" mode")),
    ("Cockpit: the list of runs", 100, "runs", lambda n: cockpit("--runs-dir", stored(n), keys="2", until="01-01")),
    ("Cockpit: a flight by hand", 2, "minutes", in_flight),
    ("Python: `run_suite`", 3, "scenarios", lambda n: python(f"flightdeck.run_suite('{hops(n)}')")),
    ("Python: `launch`", 20, "steps", live),
    ("pytest: `--scenarios`", 2, "scenarios", lambda n: pytest("--scenarios", hops(n))),
    ("pytest: the `vehicle` fixture", 2, "tests", fixture_tests),
]  # fmt: skip


def main(words):
    os.environ["FLIGHTDECK_FIRMWARE"] = "copter"
    print("| What | Size | Seconds | MB | Time, larger / usual |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, size, unit, measure in ROWS:
            if words and not any(word in name for word in words):
                continue
            larger = size * (50 if unit == "runs" else 10)
            (seconds, memory), (more_seconds, more_memory) = measure(size), measure(larger)
            print(
                f"| {name} | {size}; {larger:,} {unit} | {seconds:.1f}; {more_seconds:.1f} "
                f"| {memory:.0f}; {more_memory:.0f} | {more_seconds / seconds:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1:])
