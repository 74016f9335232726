"""The tables of a run's screen."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from flightdeck.engine.evidence.stored_run import StoredRun
from flightdeck.widgets.checklist import margin_of

Row = tuple[float | None, Sequence[str]]
"""A moment to jump to, and the cells."""


class Listing(NamedTuple):
    """One table's contents."""

    columns: str
    rows: Callable[[StoredRun], Iterator[Row]]
    statuses: bool = False
    """Whether the first cell of each row is one."""


def _criteria(run: StoredRun) -> Iterator[Row]:
    for each in run.result.criteria:
        requires = each.text if each.judged else each.detail
        yield each.at, (each.outcome, each.id, margin_of(each), _seconds(each.at), requires)


def _story(run: StoredRun) -> Iterator[Row]:
    return ((each.at, (_seconds(each.at), each.text)) for each in run.result.story)


def _steps(run: StoredRun) -> Iterator[Row]:
    for each in run.result.steps:
        yield each.start, (each.status, _seconds(each.start), each.id, each.summary, each.detail)


def _metrics(run: StoredRun) -> Iterator[Row]:
    metrics = run.result.metrics.items()
    yield from (
        (each.at, (name, str(each), each.source))
        for name, each in metrics
        if each.value is not None
    )
    yield from (
        (None, (name, "none", each.reason or "")) for name, each in metrics if each.value is None
    )


def _events(run: StoredRun) -> Iterator[Row]:
    return ((at, (_seconds(at), text)) for at, text in run.events())


def _files(run: StoredRun) -> Iterator[Row]:
    return ((None, each) for each in run.files())


def _seconds(moment: float | None) -> str:
    return "" if moment is None else f"{moment:.1f} s"


TABLES = {
    "story": Listing("at event", _story),
    "criteria": Listing("outcome criterion margin at requires", _criteria, statuses=True),
    "steps": Listing("status at step action detail", _steps, statuses=True),
    "metrics": Listing("metric value source", _metrics),
    "events": Listing("at event", _events),
    "files": Listing("file bytes check", _files),
}
