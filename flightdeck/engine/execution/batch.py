"""Flies what a study needs: only what is not there yet, here or on a cluster, with retries."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from attrs import Factory, frozen

from flightdeck.engine.errors import InputError
from flightdeck.engine.events import Event
from flightdeck.engine.evidence.flight_json import is_thin
from flightdeck.engine.evidence.index import IndexEntry, read_index
from flightdeck.engine.evidence.result import Result, read_result
from flightdeck.engine.execution.executor import Watcher, fly_all
from flightdeck.engine.flight.controls import Controls
from flightdeck.engine.flight.run_plan import RunPlan, varied
from flightdeck.engine.flight.setup import key_of
from flightdeck.engine.judge.verdict import about_the_machine
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Category, Code, Verdict

T = TypeVar("T")
RETRIES = 2


def shard_of(items: Sequence[T], shard: str | None) -> list[T]:
    """`2/4` is every fourth, from the second on."""
    if not shard:
        return list(items)
    number, _, count = shard.partition("/")
    if not (number.isdecimal() and count.isdecimal() and 1 <= int(number) <= int(count)):
        raise InputError(
            msg("cannot be '{shard}'", shard=shard),
            msg("Write it like 2/4, counting from 1."),
            "--shard",
        )
    return list(items[int(number) - 1 :: int(count)])


def finished_runs(entries: Iterable[IndexEntry]) -> dict[str, str]:
    """The newest run of each key that says something about the flight, and not about the machine."""
    useful = [
        entry
        for entry in entries
        if entry.key and not about_the_machine(entry.category, entry.code)
    ]
    return {entry.key: entry.run_id for entry in reversed(useful)}


@frozen
class Batch:
    """How a set of plans is flown: how many at once, where, and whether stored runs count."""

    jobs: int = 0
    cluster: str | None = None
    resume: bool = True
    retries: int = RETRIES
    watcher: Watcher = Factory(Watcher)
    controls: Controls = Factory(Controls)
    checkpoints: Path | None = None
    """Where boots are kept from one `fly` to the next."""

    def fly(self, plans: Sequence[RunPlan]) -> list[Result]:
        """The results in the order of the plans. After a cancellation, only of those that began."""
        results = self._found(plans) if self.resume and plans else {}
        self.watcher.planned([plan.scenario.id for plan in plans], len(results))
        self._attempt(
            plans, [index for index in range(len(plans)) if index not in results], results
        )
        for _ in range(self.retries):
            due = [index for index in sorted(results) if _worth_retrying(results[index])]
            if not (self.controls.cancelled):
                for index in due:
                    self.watcher.retried(index, results[index].reason)
            self._attempt(plans, due, results)
        return [results[index] for index in sorted(results)]

    def fly_seeds(self, plans: Sequence[RunPlan], seeds: Sequence[range]) -> list[list[Result]]:
        """Each plan on its own seeds, all at once. A cancellation raises."""
        paired = zip(plans, seeds, strict=True)
        flown = iter(
            self.fly([varied(plan, seed) for plan, own_seeds in paired for seed in own_seeds])
        )
        self.controls.raise_if_cancelled()
        return [[next(flown) for _ in seed] for seed in seeds]

    def _attempt(
        self, plans: Sequence[RunPlan], due: list[int], results: dict[int, Result]
    ) -> None:
        if not due or self.controls.cancelled:
            return
        wanted, relay = [plans[index] for index in due], _Relay(self.watcher, due, results)
        if self.cluster:
            from flightdeck.engine.execution.cluster import fly_on_cluster

            fly_on_cluster(self.cluster, wanted, relay, self.controls)
        else:
            fly_all(wanted, self.jobs, relay, self.controls, self.checkpoints)

    def _found(self, plans: Sequence[RunPlan]) -> dict[int, Result]:
        runs_dir: Path = plans[0].settings.runs_dir
        # A simulator that did not start may start now, and finding out costs little.
        there = finished_runs(
            [entry for entry in read_index(runs_dir) if entry.verdict != Verdict.ERROR]
        )
        # A program may have changed since, and no key would show it.
        keys = (
            (index, key_of(plan)) for index, plan in enumerate(plans) if not plan.starts_programs
        )
        found = {index: runs_dir / there[key] for index, key in keys if key in there}
        return {
            index: read_result(run)
            for index, run in found.items()
            if not (plans[index].keeps_logs and is_thin(run))
        }


def _worth_retrying(result: Result) -> bool:
    return result.category == Category.INFRASTRUCTURE and result.code not in (
        Code.CANCELLED,
        Code.DISK_FULL,
    )


class _Relay(Watcher):
    """Keeps the results of one attempt, and tells the watcher by the plans' first places."""

    def __init__(self, watcher: Watcher, places: Sequence[int], results: dict[int, Result]) -> None:
        self.watcher, self.places, self.results = watcher, places, results

    def event(self, index: int, event: Event) -> None:
        self.watcher.event(self.places[index], event)

    def retried(self, index: int, why: str) -> None:
        self.watcher.retried(self.places[index], why)

    def finished(self, index: int, result: Result) -> None:
        self.results[self.places[index]] = result
        self.watcher.finished(self.places[index], result)


def results_by_key(
    runs_dir: Path, entries: Sequence[IndexEntry], keys: Iterable[str]
) -> Mapping[str, Result]:
    there = finished_runs(entries)
    return {key: read_result(runs_dir / there[key]) for key in keys if key in there}
