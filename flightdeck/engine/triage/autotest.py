"""ArduPilot's own tests as the suite. They come from the good commit, whichever build they fly."""

from __future__ import annotations

import os
import re
import shutil
import socket
import subprocess
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from attrs import asdict, evolve
from filelock import FileLock

from flightdeck.engine.errors import InputError, nearest
from flightdeck.engine.evidence.result import FILE_NAME, Result, read_result
from flightdeck.engine.files import printable, write_json
from flightdeck.engine.firmware.building import builds_dir
from flightdeck.engine.firmware.builds import BINARIES
from flightdeck.engine.firmware.git import Repo
from flightdeck.engine.firmware.worktree import Checkout
from flightdeck.engine.judge.metrics import measure
from flightdeck.engine.logs.reading import read_log
from flightdeck.engine.process import cores, spawn, supervised
from flightdeck.engine.settings import Settings
from flightdeck.engine.simulators.network import Network
from flightdeck.engine.studies.batch import Batch
from flightdeck.engine.triage.cases import Case, Sortie, Suite
from flightdeck.engine.triage.record import Request

TARGETS = {"Copter": "copter", "Plane": "plane", "QuadPlane": "plane"}
PROGRAM = "Tools/autotest/autotest.py"
FOLDER = "autotest"
MOST_SECONDS = 1800
REMEDY = "The python3 on PATH needs pymavlink, MAVProxy, pexpect and numpy."


class Autotests(Suite):
    def __init__(self, request: Request, targets: Sequence[str], settings: Settings) -> None:
        vehicles = [name for name, target in TARGETS.items() if target in targets]
        if not vehicles or request.targeted or request.params or request.inputs or request.model:
            raise InputError(
                "--suite autotest flies ArduPilot's tests as they are",
                "Leave out what would vary them.",
            )
        self.settings, self.good = settings, request.good
        self.tree = builds_dir(settings) / "trees" / f"autotest-{request.good[:12]}"
        self.tree.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{self.tree}.lock"):
            Checkout(lambda path: "mavlink" in path, settings.loose_submodules).set(
                Repo(Path(request.repo)), self.tree, request.good
            )
        wanted = [each.removeprefix("test.") for each in request.scenarios] or vehicles
        asked = [
            each for each in vehicles if any(name.partition(".")[0] == each for name in wanted)
        ]
        known = [
            f"{vehicle}.{test}" for vehicle in asked or vehicles for test in self._tests(vehicle)
        ]
        self.cases = []
        for word in wanted:
            if not (names := [each for each in known if word in (each, each.partition(".")[0])]):
                raise InputError(f"the good commit has no test '{word}'", nearest(word, known))
            self.cases += [Case(each, TARGETS[each.partition(".")[0]]) for each in names]

    def _tests(self, vehicle: str) -> list[str]:
        command = ["python3", "-B", PROGRAM, f"--list-subtests-for-vehicle={vehicle}"]
        done = subprocess.run(command, cwd=self.tree, capture_output=True, text=True, check=False)
        if done.returncode:
            raise InputError(
                f"autotest does not start: {done.stderr.strip().splitlines()[-1:]}", REMEDY
            )
        return [
            each for each in done.stdout.strip().rpartition("\n")[2].split() if each.isidentifier()
        ]

    def fly(self, orders: Sequence[Sortie], batch: Batch) -> list[Result]:
        def one(place: int) -> Result:
            order = orders[place]
            name = f"{order.case.name}_{self.good[:8]}_{order.build.name}_{order.seed}"
            folder = self.settings.runs_dir.absolute() / FOLDER / name
            with suppress(InputError):
                if batch.resume and (earlier := read_result(folder)).category != "infrastructure":
                    return earlier
            batch.controls.raise_if_cancelled()
            batch.watcher.finished(place, result := self._fly(order, folder, batch))
            return result

        batch.watcher.planned([each.case.name for each in orders], 0)
        with closing(Network(socket.SOCK_STREAM)) as probe:  # its ports are fixed
            jobs = (batch.jobs or cores()) if probe.private else 1
        with ThreadPoolExecutor(jobs) as pool:
            return list(pool.map(one, range(len(orders))))

    def _workspace(self, order: Sortie, top: Path) -> None:
        """It finds the binary from its own real path, so it gets a tree of its own, made of links."""
        shutil.copytree(
            self.tree / "Tools/autotest",
            top / "Tools/autotest",
            symlinks=True,
            copy_function=_linked,
        )
        for folder in (Path(), Path("Tools")):
            for each in (self.tree / folder).iterdir():
                if not (link := top / folder / each.name).exists():
                    link.symlink_to(each)
        (binary := top / BINARIES[order.case.target]).parent.mkdir(parents=True)
        binary.symlink_to(order.build / BINARIES[order.case.target])

    def _fly(self, order: Sortie, folder: Path, batch: Batch) -> Result:
        shutil.rmtree(folder, ignore_errors=True)
        self._workspace(order, top := folder / "work")
        began, command = time.monotonic(), ["python3", "-B", PROGRAM, f"test.{order.case.name}"]
        environment = {
            "BUILDLOGS": str(top / "buildlogs"),
            "HOME": str(top),
            "GCOV_PREFIX": str(folder / "gcov"),
        }
        environment["PYTHONUSERBASE"] = os.environ.get(
            "PYTHONUSERBASE", str(Path.home() / ".local")
        )
        with (
            closing(Network(socket.SOCK_STREAM)) as network,
            (folder / "console.log").open("wb") as console,
        ):
            streams: dict[str, Any] = {
                "stdin": subprocess.DEVNULL,
                "stdout": console,
                "stderr": console,
            }
            with supervised(spawn(command, top, environment, network.enter, **streams)) as test:
                while (
                    test.poll() is None
                    and time.monotonic() - began < MOST_SECONDS
                    and not batch.controls.cancelled
                ):
                    time.sleep(0.1)
        result = _judged(order, folder, test.returncode)
        if log := max(top.rglob("*.BIN"), key=lambda each: each.stat().st_size, default=None):
            with suppress(InputError):
                recording = read_log(log.rename(folder / "flight.bin"))
                result = evolve(
                    result,
                    metrics=measure(recording, recording, None),
                    sim_seconds=recording.span.end,
                )
        shutil.rmtree(top, ignore_errors=True)
        write_json(folder / FILE_NAME, asdict(result))
        return result


def _linked(source: str, copy: str) -> None:
    try:
        os.link(source, copy)
    except OSError:
        shutil.copy(source, copy)


def _judged(order: Sortie, folder: Path, status: int) -> Result:
    """Only autotest's own line about the test says that it flew."""
    said = (folder / "console.log").read_text(errors="replace")
    test = re.escape(order.case.name.partition(".")[2])
    verdict: tuple[str, str | None, str | None, str]
    if failed := re.search(rf'FAILED: "{test}\b.*?": (.*)', said):
        verdict = ("fail", "acceptance", "test_failed", printable(failed[1])[:200])
    elif status == 0 and re.search(rf'PASSED: "{test}\b', said):
        verdict = ("pass", None, None, "autotest passed it")
    else:
        verdict = (
            "error",
            "infrastructure",
            "autotest_broke",
            f"autotest gave no verdict; read {folder}/console.log",
        )
    return Result(
        run_id=f"{FOLDER}/{folder.name}", path=str(folder), scenario=order.case.name, firmware=str(order.build),
        model="", tier="sitl", seed=order.seed, verdict=verdict[0], category=verdict[1], code=verdict[2],
        reason=verdict[3], nondeterministic_reason="autotest sends its commands by the wall clock",
    )  # fmt: skip
