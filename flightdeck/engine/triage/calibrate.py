"""Noise floors: how far each metric of each scenario varies on one firmware."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from attrs import asdict, frozen

from flightdeck.engine.evidence.result import read_record
from flightdeck.engine.files import write_json
from flightdeck.engine.flight.plan import Plan, varied
from flightdeck.engine.reports.document import Block, Document, Table
from flightdeck.engine.studies.batch import Batch
from flightdeck.engine.studies.summary import Spread, metrics_of

SCHEMA = 1


@frozen
class Floors:
    schema: int
    floors: dict[str, dict[str, float]]


def calibrate(plans: Sequence[Plan], seeds: int, batch: Batch) -> dict[str, dict[str, Spread]]:
    flown = batch.fly([varied(plan, seed) for plan in plans for seed in range(seeds)])
    batch.controls.raise_if_cancelled()
    return {
        plan.scenario.id: metrics_of(flown[place * seeds : (place + 1) * seeds])
        for place, plan in enumerate(plans)
    }


def floors_of(spreads: dict[str, dict[str, Spread]]) -> Floors:
    return Floors(
        SCHEMA,
        {
            scenario: {name: round(each.range, 6) for name, each in metrics.items() if each.n > 1}
            for scenario, metrics in spreads.items()
        },
    )


def write_floors(path: Path, floors: Floors) -> None:
    write_json(path, asdict(floors))


def read_floors(path: Path) -> dict[str, dict[str, float]]:
    return read_record(path, Floors, SCHEMA).floors


def floors_document(spreads: dict[str, dict[str, Spread]], path: Path) -> Document:
    columns = ("Metric", "Floor", "n", "Mean", "SD", "Least", "Most", "Unit")
    sections: list[tuple[str, Sequence[Block]]] = [
        (
            scenario,
            [Table([(n, f"{s.range:.3g}", *s.cells()) for n, s in metrics.items()], columns)],
        )
        for scenario, metrics in spreads.items()
    ]
    measured = sum(map(bool, spreads.values()))
    answer = f"{measured} of {len(spreads)} scenarios were measured. Use them with --floors {path}"
    return Document("Noise floors", "", answer, sections)
