"""Shares a sweep's branches out on Dask. Each task flies up to its first moment once, and forks from there."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Generator, Sequence

from flightdeck.engine import __version__
from flightdeck.engine.errors import FlightdeckError
from flightdeck.engine.execution.cluster import (
    POLL_SECONDS,
    RESUME,
    Places,
    as_installed,
    connected,
    install,
)
from flightdeck.engine.flight.run_plan import RunPlan
from flightdeck.engine.messages import msg
from flightdeck.engine.studies.sweep.record import Twig
from flightdeck.engine.studies.sweep.worker import Order, carry_out

MOST_IN_A_TASK = 60
"""Branches. More would waste less of their common flight, and lose more with a worker."""


def _carry_out_there(
    plan: RunPlan, binaries: Places, version: str, twigs: Sequence[Twig]
) -> list[bytes]:
    return list(carry_out(Order(as_installed(plan, binaries, version), twigs), None, lambda: None))


def carry_out_on(
    address: str, plan: RunPlan, twigs: Sequence[Twig], waiting: Callable[[], None]
) -> Generator[bytes, None, None]:
    with connected(address) as client:
        binaries, threads = [install(client, plan.firmware)], sum(client.nthreads().values())
        size = min(MOST_IN_A_TASK, math.ceil(len(twigs) / max(1, threads)))
        parts = (twigs[first : first + size] for first in range(0, len(twigs), size))
        flying = [
            client.submit(_carry_out_there, plan, binaries, __version__, part, pure=False)
            for part in parts
        ]
        while flying:
            waiting()
            if client.status != "running":
                raise FlightdeckError(msg("the Dask scheduler was lost"), RESUME)
            time.sleep(POLL_SECONDS)
            for future in [future for future in flying if future.done()]:
                flying.remove(future)
                try:
                    lines = future.result()
                except Exception as error:  # noqa: BLE001 - Dask passes on whatever broke on the way
                    raise FlightdeckError(
                        msg("the cluster failed: {error}", error=f"{error!r}"), RESUME
                    ) from None
                yield from lines
