"""The process that flies a sweep's branches. It reads a pickled `Order`, and writes a line for each branch."""

from __future__ import annotations

import json
import os
import pickle
import sys
from collections.abc import Callable, Generator, Sequence
from itertools import groupby
from pathlib import Path
from select import select
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

from attrs import evolve

from flightdeck.engine.errors import FlightdeckError
from flightdeck.engine.flight.run_plan import RunPlan
from flightdeck.engine.messages import msg
from flightdeck.engine.plugin_loader import require_plugins
from flightdeck.engine.process import supervised
from flightdeck.engine.simulators.fibers.checkpoints import checkpoint_folder
from flightdeck.engine.studies.sweep.equipment import Survey
from flightdeck.engine.studies.sweep.forking import Brood, fly_twigs
from flightdeck.engine.studies.sweep.record import Twig

LOOK_SECONDS = 0.2


class Order(NamedTuple):
    """Without twigs, it asks for one line with the faults that the vehicle can have."""

    plan: RunPlan
    twigs: Sequence[Twig] = ()
    jobs: int = 1


def carry_out(
    order: Order, scratch: Path | None, waiting: Callable[[], None]
) -> Generator[bytes, None, None]:
    """The worker's lines. It ends when this does, and `waiting` is called often meanwhile."""
    with TemporaryDirectory(dir=scratch, prefix="flightdeck-") as folder, TemporaryFile() as errors:
        Path(folder, "order").write_bytes(pickle.dumps(order))
        ours, theirs = os.pipe()
        command = [sys.executable, "-P", "-m", __name__, str(Path(folder).absolute())]
        started = supervised(
            command, Path.cwd(), _ONE_THREAD, stdout=theirs, stderr=errors, grace=0
        )
        with open(ours, "rb", buffering=0) as lines, started as process:  # noqa: PTH123 - a descriptor
            os.close(theirs)
            unended = b""
            while True:
                waiting()
                if select([lines], [], [], LOOK_SECONDS)[0] and (data := lines.read(1 << 16)):
                    *whole, unended = (unended + data).split(b"\n")
                    yield from whole
                elif process.poll() is not None:
                    break
            if process.returncode:
                errors.seek(0)
                last = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise FlightdeckError(
                    msg(
                        "the process that flew the branches ended with status {status}: {last}",
                        status=process.returncode,
                        last=last,
                    ),
                    msg("Every finished branch is kept. Run the same command again to go on."),
                )


_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}
"""A fork must not inherit the locks of another."""


def _tell(line: bytes) -> None:
    sys.stdout.buffer.write(line)
    sys.stdout.flush()


def _work(scratch: Path) -> None:
    plan, twigs, jobs = pickle.loads((scratch / "order").read_bytes())
    require_plugins(plan.plugins)
    plan = evolve(plan.pinned(), settings=evolve(plan.settings, runs_dir=scratch))
    if not twigs:
        (survey := Survey(plan)).fly_to_the_end()
        _tell(json.dumps(survey.faults).encode() + b"\n")
        return
    brood = Brood(scratch, jobs, _tell)
    with checkpoint_folder() as checkpoints:
        for _, alike in groupby(twigs, lambda twig: twig.strikes[:-1]):
            fly_twigs(plan, list(alike), brood, checkpoints)
        brood.wait()


if __name__ == "__main__":
    _work(Path(sys.argv[1]))
