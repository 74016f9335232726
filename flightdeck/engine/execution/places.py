"""How many flights are under way at once."""

from __future__ import annotations

from collections.abc import Sequence

from flightdeck.engine.flight.run_plan import RunPlan
from flightdeck.engine.process import cores, idle_cores

SPARE = 0.25
"""The share of the cores that must have been idle for more flights to start."""


class Places:
    """One for each core while the flights keep them busy, as more would only empty each other's caches.

    Flights that sleep, on the gate or at a set speed, leave room for more.
    """

    def __init__(self, jobs: int, plans: Sequence[RunPlan]) -> None:
        """`jobs` is the user's number, or 0."""
        most = jobs or _most_jobs(plans)
        self.most = min(most, len(plans))
        self.now = self._least = self.most if jobs else min(self.most, cores())
        if self._least < self.most:
            idle_cores()

    def look(self) -> None:
        """About twice a second."""
        if self._least < self.most:
            self.now = self.most if idle_cores() > SPARE * cores() else self._least


def _most_jobs(plans: Sequence[RunPlan]) -> int:
    """Gazebo, and PX4 on its threads, take two cores."""
    if any(plan.connect for plan in plans):
        return 1
    px4 = [
        plan for plan in plans if any(firmware.family.cores > 1 for firmware in plan.all_firmware)
    ]
    if any(plan.model.airframe for plan in plans) or any(
        other.link in ("gate", "tcp") for other in px4
    ):
        return max(1, cores() // 2)
    return cores() if px4 else 2 * cores() + 1
