"""`run --watch`: plans a suite again whenever one of its files is saved."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from attrs import evolve

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import InputError
from flightdeck.engine.flight.controls import Controls
from flightdeck.engine.flight.run_plan import RunPlan
from flightdeck.engine.flight.setup import key_of
from flightdeck.engine.simulators.fibers.checkpoints import MOST

LOOK_SECONDS = 0.05
Stamps = dict[Path, tuple[int, int] | None]
_hearing: list[Stamps] = []


def saves(
    plan: Callable[[], Sequence[RunPlan]], controls: Controls
) -> Iterator[list[RunPlan] | InputError]:
    """All plans at first, and after each save those that it has changed, until it is cancelled.

    A mistake in the first plans is raised. Later ones are yielded, as the next save may mend them.
    """
    stamps: Stamps = {}
    flown: set[object] = set()
    while not controls.cancelled:
        try:
            with _noting_files(stamps):
                plans = plan()
                keys = [
                    (one.scenario.id, key_of(one), *_note_programs(one, stamps)) for one in plans
                ]
        except InputError as error:
            if not flown:
                raise
            flown = {None}  # so that the mended file gets a verdict, even if it is as it was
            yield error
        else:
            changed = [one for one, key in zip(plans, keys, strict=True) if key not in flown]
            flown = {None, *keys}
            if changed:
                yield [_keeping_checkpoints(one, (MOST - 1) // len(plans) - 1) for one in changed]
        while not controls.cancelled and stamps == _stamps_of(stamps):
            time.sleep(LOOK_SECONDS)
        time.sleep(LOOK_SECONDS)  # an editor may save in several writes
        stamps = _stamps_of(stamps)


def _keeping_checkpoints(plan: RunPlan, most: int) -> RunPlan:
    """After each of its last steps."""
    count = len(plan.scenario.steps)
    return evolve(plan, shared_steps=tuple(range(max(1, count - most + 1), count + 1)))


def _note_programs(plan: RunPlan, stamps: Stamps) -> Iterable[object]:
    """The firmware, and the files that its programs' commands name. Planning reads none of them."""
    steps = (step for step in plan.scenario.steps if step.kind == "program")
    words = (str(word) for step in steps for word in step.arguments["args"])
    paths = [plan.scenario.working_folder / word for word in words]
    own = _stamps_of(filter(os.path.isfile, [*paths, *filter(None, [plan.firmware.binary])]))
    stamps |= own
    return own.values()


def _stamps_of(paths: Iterable[Path]) -> Stamps:
    stamps: Stamps = {}
    for path in paths:
        stamps[path] = None
        with passing_over(OSError):
            status = path.stat()
            stamps[path] = status.st_mtime_ns, status.st_size
    return stamps


@contextmanager
def _noting_files(stamps: Stamps) -> Iterator[None]:
    """Stamps each file as it is opened, so that no list of what a scenario can name has to be kept."""
    _listen()
    _hearing.append(stamps)
    try:
        yield
    finally:
        _hearing.pop()


@cache
def _listen() -> None:
    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if _hearing and event == "open" and isinstance(arguments[0], str | Path):
            path = Path(arguments[0]).absolute()
            if path.suffix != ".pyc" and path.parts[1] not in ("proc", "sys", "dev"):
                _hearing[-1].setdefault(path, _stamps_of([path])[path])

    sys.addaudithook(hear)
