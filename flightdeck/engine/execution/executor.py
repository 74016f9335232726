"""Flies many plans at once, in processes that take one flight after another."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stderr
from functools import partial
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from attrs import define, evolve

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import FlightAborted, FlightdeckError
from flightdeck.engine.events import Event, Launched
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.exec_wrapper import die_with_parent
from flightdeck.engine.execution.places import Places
from flightdeck.engine.flight.controls import Controls, cancel_on_signals
from flightdeck.engine.flight.finishing import without_result
from flightdeck.engine.flight.run_plan import RunPlan
from flightdeck.engine.flight.runner import fly
from flightdeck.engine.flight.sharing import with_shared_steps
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Code, Verdict
from flightdeck.engine.reports.document import page_template
from flightdeck.engine.simulators.fibers.checkpoints import checkpoint_folder

LOOK_SECONDS = 0.5


class Watcher:
    """Hears of each flight by its place among the plans."""

    def planned(self, names: Sequence[str], there: int) -> None:
        """These scenarios are to fly, and this many of them have been flown before."""

    def event(self, index: int, event: Event) -> None: ...

    def retried(self, index: int, why: str) -> None: ...

    def finished(self, index: int, result: Result) -> None: ...

    def remark(self, text: str) -> None:
        """Something that was found out between flights."""

    def working(self, text: str) -> None:
        """What is under way between flights, such as a build. It is told often."""


def fly_all(
    plans: Sequence[RunPlan],
    jobs: int = 0,
    watcher: Watcher | None = None,
    controls: Controls | None = None,
    checkpoints: Path | None = None,
) -> list[Result]:
    """The results in the order of the plans. After a cancellation, only of those that began.

    Without a folder of `checkpoints` that lasts longer, they share one of their own.
    """
    if len(plans) > 1 and not checkpoints:
        with checkpoint_folder() as own:
            return fly_all(plans, jobs, watcher, controls, own)
    plans = with_shared_steps(plans) if plans[1:] else plans
    watcher, results = watcher or Watcher(), {}
    controls = controls or Controls(plans[0].settings.speed if plans else 1)
    places = Places(jobs, plans)
    flying = partial(_in_parallel, places) if places.most > 1 else _in_turn
    for index, result in flying(plans, watcher, controls, checkpoints):
        results[index] = result
        watcher.finished(index, result)
    return [results[index] for index in sorted(results)]


def _in_turn(
    plans: Sequence[RunPlan], watcher: Watcher, controls: Controls, checkpoints: Path | None
) -> Iterator[tuple[int, Result]]:
    for index, plan in enumerate(plans):
        if index and controls.cancelled:
            return
        yield index, fly(plan, partial(watcher.event, index), controls, checkpoints)


@define
class _Worker:
    process: BaseProcess
    pipe: Connection
    index: int = 0
    """Of the plan that it flies."""
    folder: str = ""
    stopped_for: float = 0.0
    """Seconds for which it was seen to be suspended."""

    def give(self, index: int) -> None:
        self.index, self.folder = index, ""
        with passing_over(OSError):  # its pipe reports it lost
            self.pipe.send(index)

    def dismiss(self, patience: float) -> None:
        # Later workers hold our end too, so it would not notice if we only closed that.
        with (
            self.pipe,
            passing_over(OSError),
            socket.socket(fileno=os.dup(self.pipe.fileno())) as end,
        ):
            end.shutdown(socket.SHUT_RDWR)
        while self.process.is_alive():
            self.process.join(LOOK_SECONDS)
            self.watch(LOOK_SECONDS, patience)

    def cancel(self) -> None:
        """A suspended process acts on no signal until it is woken."""
        self.process.terminate()
        if self.process.pid and self.process.is_alive():
            with passing_over(ProcessLookupError):
                os.kill(self.process.pid, signal.SIGCONT)

    def watch(self, seconds: float, patience: float) -> None:
        """Kills it once it has been suspended for too long. Its pipe then reports it lost."""
        import psutil

        with passing_over(psutil.Error):
            status = psutil.Process(self.process.pid).status()
            stopped = status in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)
            self.stopped_for = self.stopped_for + seconds if stopped else 0.0
        if self.stopped_for > patience:
            self.process.kill()


def _context() -> Any:
    # A fork has our imports already, but would inherit the locks of any other thread.
    if sys.platform == "linux" and threading.active_count() == 1:
        page_template()
        gc.freeze()  # a worker's collector would otherwise copy every page that it looks at
        return multiprocessing.get_context("fork")
    # Its helper process wants a real stderr, and a cockpit has replaced ours.
    with redirect_stderr(sys.__stderr__):
        resource_tracker.ensure_running()
    return multiprocessing.get_context("spawn")


def _prepared(plans: Sequence[RunPlan]) -> Iterator[RunPlan]:
    """Does once what each worker would do again."""
    origins = {
        firmware: (firmware.hash, firmware.origin())
        for firmware in {f for plan in plans if plan.keeps_evidence for f in plan.all_firmware}
    }
    with passing_over(FlightdeckError, FlightAborted):  # its worker will report it
        plans[0].boot_params()  # which loads the tables of parameters
    for plan in plans:
        yield plan.with_firmware(
            lambda firmware: evolve(firmware, known_origin=origins.get(firmware))
        )


def _in_parallel(
    places: Places,
    plans: Sequence[RunPlan],
    watcher: Watcher,
    controls: Controls,
    checkpoints: Path | None,
) -> Iterator[tuple[int, Result]]:
    context, looked, patience = _context(), time.monotonic(), plans[0].settings.watchdog
    plans = list(_prepared(plans))
    # The longest first, or the other cores would wait for it at the end.
    waiting = deque(sorted(range(len(plans)), key=lambda index: -len(plans[index].scenario.steps)))
    flying = dict[Any, _Worker]()

    def hire() -> _Worker:
        ours, theirs = context.Pipe()
        with theirs:
            process = context.Process(target=_work, args=(plans, theirs, ours, checkpoints))
            process.start()
        return flying.setdefault(ours, _Worker(process, ours))

    try:
        while waiting or flying:
            if controls.cancelled:
                waiting.clear()
                for worker in flying.values():
                    worker.cancel()
            # A longer gap means that we were suspended too.
            if time.monotonic() - looked > LOOK_SECONDS:
                looked = time.monotonic()
                places.look()
                for worker in flying.values():
                    worker.watch(LOOK_SECONDS, patience)
            while waiting and len(flying) < places.now:
                hire().give(waiting.popleft())
            for pipe in wait(list(flying), 0.1):
                worker, index = flying[pipe], flying[pipe].index
                if result := _hear(worker, plans[index], watcher.event):
                    # A plugin, or what broke, may have left something behind in its process.
                    is_clean = not plans[index].plugins and result.verdict != Verdict.ERROR
                    if (
                        waiting
                        and is_clean
                        and len(flying) <= places.now
                        and not controls.cancelled
                    ):
                        worker.give(waiting.popleft())
                    else:
                        flying.pop(pipe).dismiss(patience)
                    yield index, result
    finally:
        gc.unfreeze()
        for worker in flying.values():
            worker.cancel()
        for worker in flying.values():
            worker.dismiss(patience)


def _hear(worker: _Worker, plan: RunPlan, tell: Callable[[int, Event], None]) -> Result | None:
    try:
        news = worker.pipe.recv()
    except (EOFError, OSError):
        worker.process.join()
        news = lost(plan, worker.folder, worker.process.exitcode)
        if worker.stopped_for:
            news = evolve(
                news,
                reason=msg(
                    "the process that flew it was suspended for {stopped_for:g} s",
                    stopped_for=worker.stopped_for,
                ),
            )
    if isinstance(news, FlightdeckError):
        raise news
    if isinstance(news, Result):
        return news
    if isinstance(news, Launched):
        worker.folder = news.run
    tell(worker.index, news)
    return None


def lost(plan: RunPlan, folder: str, status: int | None) -> Result:
    """Stands for a flight whose process ended without a result."""
    reason = msg("the process that flew it ended with status {status}", status=status)
    return without_result(plan, folder, Code.WORKER_LOST, reason)


def _work(
    plans: Sequence[RunPlan], pipe: Connection, other_end: Connection, checkpoints: Path | None
) -> None:
    def tell(news: object) -> None:
        with passing_over(OSError):  # the parent has gone, and the run is still worth finishing
            pipe.send(news)

    other_end.close()
    controls = Controls()
    cancel_on_signals(controls)
    die_with_parent(signal.SIGTERM)
    with passing_over(EOFError, ConnectionError):
        while True:
            plan = plans[pipe.recv()]
            controls.speed = plan.settings.speed
            try:
                news: Result | FlightdeckError = fly(plan, tell, controls, checkpoints)
            except FlightdeckError as error:
                news = error
            # A signal that came too late for this flight is not meant for the next.
            controls.cancelled = ""
            tell(news)
            gc.collect()  # a flight is full of cycles, and its logs would wait for their turn
