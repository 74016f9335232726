"""A sweep against the same branches as a matrix, and against those branches flown alone.

    sweep_speed.py SCENARIO --matrix-by 'COMMAND OF ANOTHER FLIGHTDECK' [OPTIONS OF THE SWEEP]

The scenario's only step must be a mission. All is written into the current folder.
"""

import argparse
import json
import random
import shlex
import subprocess
import time
from pathlib import Path

import psutil
import yaml
from common import FLIGHTDECK, report, timed


def megabytes_in(folder):
    return sum(path.stat().st_blocks * 512 for path in Path(folder).rglob("*")) / 1e6


def answer_of(*words):
    return json.loads(
        subprocess.run([*words, "--json"], stdout=subprocess.PIPE, check=False).stdout
    )


def sweep(scenario, options):
    """Its answer, and the megabytes that the command and its worker held every few seconds while branches flew."""
    with Path("sweep.json").open("w") as out:
        process = psutil.Popen(
            [FLIGHTDECK, "sweep", scenario, "--fresh", "--json", *options], stdout=out
        )
        held, kept = [], 0
        while process.poll() is None:
            before, kept = (
                kept,
                sum(path.stat().st_size for path in Path("swept").glob("sweeps/*/*.jsonl")),
            )
            try:
                if kept > before and (workers := process.children()):
                    held.append(sum(each.memory_info().rss for each in (process, *workers)) / 1e6)
            except psutil.NoSuchProcess:
                pass
            time.sleep(3)
    return json.loads(Path("sweep.json").read_text()), held


def as_a_matrix(scenario, branches):
    """One cell for each branch, which ends when its mission does or half a minute after it was left."""
    document = yaml.safe_load(Path(scenario).read_text())
    (mission,) = document["steps"]
    faults = []
    for cell, branch in enumerate(branches):
        (step,) = yaml.safe_load(Path(branch["scenario"]).read_text())["branch"]["steps"]
        start = f"clock >= {step.pop('clock')}"
        faults.append(
            step | {"start": start, "background": True, "when": f"cell == {cell}", "timeout": 900}
        )
    steps = [*faults, mission | {"optional": True}, {"wait": "not armed", "abandon_after": 30}]
    cells = {"inputs": {"cell": 0}, "matrix": {"cell": list(range(len(branches)))}}
    return yaml.safe_dump(document | cells | {"steps": steps, "expect": []}, sort_keys=False)


def flown_alone(branches, firmware, *, to_the_end):
    files = []
    for branch in branches:
        path = Path(branch["scenario"])
        if to_the_end:
            document = yaml.safe_load(path.read_text())
            document["branch"].pop("calm", None)
            (path := path.with_stem(f"{path.stem}-whole")).write_text(
                yaml.safe_dump(document, sort_keys=False)
            )
        files.append(path)
    runs = answer_of(FLIGHTDECK, "run", *files, "--firmware", firmware, "--runs-dir", "alone")
    by_file = {Path(run["scenario_file"]).name: run for run in runs}
    return [by_file[path.name] for path in files]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("scenario")
    parser.add_argument("--firmware", default="copter")
    parser.add_argument("--matrix-by", default=FLIGHTDECK)
    parser.add_argument("--cells", type=int, default=100, help="drawn from its branches")
    parser.add_argument("--alone", type=int, default=100, help="likewise")
    given, options = parser.parse_known_args()
    options = ["--firmware", given.firmware, "--runs-dir", "swept", *options]
    seconds, (found, held) = timed(lambda: sweep(given.scenario, options))
    branches, draw = found["branches"], random.Random(0)
    print(found["answer"])
    third = len(held) // 3
    report("memory: the last third / the first", [max(held[-third:]) / max(held[:third])], "1")
    if given.cells:
        faulted = [each for each in branches if each["fault"] != "take_over"]
        Path("matrix.yaml").write_text(
            as_a_matrix(given.scenario, draw.sample(faulted, given.cells))
        )
        words = [*shlex.split(given.matrix_by), "run", "matrix.yaml", "--firmware", given.firmware]
        matrix, _ = timed(lambda: answer_of(*words, "--runs-dir", "matrix"))
        share = given.cells / len(branches)
        report("time of the matrix / of the sweep", [matrix / share / seconds], "4")
        report(
            "disk of the sweep / of the matrix",
            [megabytes_in("swept") * share / megabytes_in("matrix")],
            "0.1",
        )
    if given.alone:
        drawn = draw.sample(branches, given.alone)
        pairs = zip(drawn, flown_alone(drawn, given.firmware, to_the_end=False), strict=True)
        same = sum((a["digest"], a["verdict"]) == (b["digest"], b["verdict"]) for a, b in pairs)
        print(f"same digest and verdict alone: {same} of {len(drawn)}")
        if calm := [each for each in drawn if each["ended_calm"]]:
            pairs = zip(calm, flown_alone(calm, given.firmware, to_the_end=True), strict=True)
            same = sum(a["verdict"] == b["verdict"] for a, b in pairs)
            print(
                f"of those that ended calm, same verdict at the mission's end: {same} of {len(calm)}"
            )


if __name__ == "__main__":
    main()
