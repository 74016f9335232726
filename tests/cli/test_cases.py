"""Each case of `tests/cases/cases.toml`, as a user would type it."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from flightdeck.engine.firmware.discovery import builds_at

FOLDER = Path(__file__).parents[1] / "cases"
CASES = tomllib.loads((FOLDER / "cases.toml").read_text())
CHECKOUTS = {"AP": "copter", "PX4": "px4"}


def needs(case):
    return {name: firmware for name, firmware in CHECKOUTS.items() if f"${name}" in case["run"]}


def checkout_of(path, family, command):
    builds = builds_at(Path(path), family)
    flown = {"plane", "rover"} if "rover" in command else {"plane"}
    if not (checkout := builds[family].checkout) or not (
        family == "px4" or flown <= set(builds_at(checkout, ""))
    ):
        pytest.skip(
            f"the firmware '{family}' does not lie in a checkout with all that the cases fly"
        )
    return str(checkout)


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(case, id=name, marks=[pytest.mark.firmware] if needs(case) else [])
        for name, case in CASES.items()
    ],
)
def test_it_gives_the_right_answer(case, real):
    variables = {
        name: checkout_of(real(family), family, case["run"]) for name, family in needs(case).items()
    }
    variables["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-c", case["run"]],
        cwd=shutil.copytree(FOLDER / case["folder"], "work"),
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert done.returncode in case.get("exit", [0]), f"{case['right']}\n{done.stdout}"
    assert re.search(case.get("says", ""), done.stdout, re.IGNORECASE)
    assert not re.search(case.get("never_says", "Traceback"), done.stdout, re.IGNORECASE)
