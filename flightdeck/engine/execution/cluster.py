"""Flies on Dask distributed. Firmware goes out by its content's hash, and whole runs come back."""

from __future__ import annotations

import io
import os
import tarfile
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from attrs import evolve

from flightdeck.engine import __version__
from flightdeck.engine.archives import unpack
from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import FlightdeckError, InputError
from flightdeck.engine.evidence.fingerprint import identify
from flightdeck.engine.evidence.result import Result, read_result
from flightdeck.engine.execution.executor import Watcher, lost
from flightdeck.engine.firmware.discovery import Firmware
from flightdeck.engine.flight.controls import Controls
from flightdeck.engine.flight.run_plan import RunPlan
from flightdeck.engine.flight.runner import fly
from flightdeck.engine.folders import cache_dir
from flightdeck.engine.messages import msg

try:
    import distributed
except ImportError:
    raise InputError(
        msg("--cluster needs Dask"), msg("Run: pip install 'flightdeck[cluster]'")
    ) from None

CONNECT_SECONDS = 10
POLL_SECONDS = 0.1
RESUME = msg("Every finished run is kept. Run the same command again to go on.")


def _packed(root: Path, names: Sequence[str]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as archive:
        for name in names:
            archive.add((root / name).resolve(), name)
    return buffer.getvalue()


def _cached(content: str) -> Path:
    return cache_dir() / "firmware" / content


class _Install(distributed.WorkerPlugin):  # type: ignore[misc]
    """The scheduler keeps it, and gives it to each worker, also to those that join later."""

    idempotent = True

    def __init__(self, firmware: Firmware, content: str) -> None:
        assert firmware.binary
        binary = firmware.binary.resolve()
        self.content, self.name = content, f"flightdeck-{content}"
        if beside := firmware.family.needs_beside:
            self.inside, self.data = (
                f"bin/{binary.name}",
                _packed(binary.parents[1], ["bin", *beside]),
            )
        else:
            self.inside, self.data = binary.name, _packed(binary.parent, [binary.name])

    def setup(self, worker: object) -> None:
        if not (_cached(self.content) / self.inside).is_file():
            unpack(self.data, _cached(self.content))


Places = Sequence[tuple[str, str] | None]
"""For each firmware of a plan: its content's hash, and its binary's path in a worker's copy of that."""


def as_installed(plan: RunPlan, binaries: Places, version: str) -> RunPlan:
    """On a worker: the plan with that worker's copies of its firmware."""
    if version != __version__:
        raise FlightdeckError(
            msg(
                "a worker has flightdeck {version}, not {version2}",
                version=__version__,
                version2=version,
            ),
            msg("Install the same on all."),
        )
    places = dict(zip(plan.all_firmware, binaries, strict=True))
    there = {firmware: place and _cached(place[0]) / place[1] for firmware, place in places.items()}
    return plan.with_firmware(
        lambda firmware: evolve(firmware, binary=there[firmware], checkout=None)
    )


def _fly_there(
    plan: RunPlan, binaries: Places, version: str, topic: str, index: int
) -> tuple[str, bytes]:
    plan = as_installed(plan, binaries, version)
    distributed.get_worker().log_event(topic, index)
    with tempfile.TemporaryDirectory(prefix="flightdeck-") as runs:
        result = fly(evolve(plan, settings=evolve(plan.settings, runs_dir=Path(runs))))
        return result.run_id, _packed(Path(result.path), os.listdir(result.path))  # noqa: PTH208


def fly_on_cluster(
    address: str, plans: Sequence[RunPlan], watcher: Watcher, controls: Controls
) -> None:
    with connected(address) as client:
        _gather(client, plans, watcher, controls)


@contextmanager
def connected(address: str) -> Iterator[Any]:
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FlightdeckError(
            msg("no Dask scheduler answers: {error}", error=error),
            msg("Check the address."),
            address,
        ) from None
    try:
        yield client
    finally:
        with passing_over(Exception):  # the scheduler may be gone
            client.close(timeout=2)


def install(client: Any, firmware: Firmware) -> tuple[str, str] | None:
    """Has every worker get it. The trainer needs nothing."""
    if not (content := firmware.content_hash):
        return None
    client.register_plugin(plugin := _Install(firmware, content))
    return plugin.content, plugin.inside


def _submit(client: Any, plans: Sequence[RunPlan], topic: str) -> dict[Any, int]:
    """Each plan's place, by its future."""
    used = {firmware for plan in plans for firmware in plan.all_firmware}
    sent = {firmware: (install(client, firmware), identify(firmware)) for firmware in used}
    flying = {}
    for index, plan in enumerate(plans):
        binaries, identity = (
            [sent[firmware][0] for firmware in plan.all_firmware],
            sent[plan.firmware][1],
        )
        away = evolve(plan, identity=identity, kept_in=plan.settings.runs_dir.absolute())
        future = client.submit(_fly_there, away, binaries, __version__, topic, index, pure=False)
        flying[future] = index
    return flying


def _gather(client: Any, plans: Sequence[RunPlan], watcher: Watcher, controls: Controls) -> None:
    topic, starts, told = f"flightdeck-{client.id}", Counter[int](), Counter[int]()
    client.subscribe_topic(topic, lambda event: starts.update([event[1]]))
    flying = _submit(client, plans, topic)
    while flying and not controls.cancelled:
        if client.status != "running":
            raise FlightdeckError(msg("the Dask scheduler was lost"), RESUME)
        time.sleep(POLL_SECONDS)
        for index, count in list(starts.items()):
            if count > told[index] + 1:  # Dask starts a task again by itself, and says nothing
                told[index] += 1
                watcher.retried(index, msg("its worker was lost"))
        for future in [future for future in flying if future.done()]:
            index = flying.pop(future)
            watcher.finished(index, _bring_back(future, plans[index]))
            future.release()


def _bring_back(future: Any, plan: RunPlan) -> Result:
    try:
        run_id, data = future.result()
    except distributed.KilledWorker:
        return lost(plan, "", None)
    except FlightdeckError:
        raise
    except Exception as error:  # noqa: BLE001 - Dask passes on whatever broke on the way
        raise FlightdeckError(
            msg("the cluster failed: {error}", error=f"{error!r}"), RESUME
        ) from None
    unpack(data, folder := plan.settings.runs_dir / Path(run_id).name)
    return read_result(folder)
