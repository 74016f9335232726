"""The table of requirements, and matrices that name faults."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from helpers import finding, fly, write

from flightdeck.engine.fences import Bounds
from flightdeck.engine.geo import Fence

LIMITS = """
steps: [{takeoff: 5}, land]
expect:
  - {id: low, always: true.alt < CEILING, requirement: [ceiling, "=1+1"]}
  - {id: near, always: true.north < 9, requirement: containment}
"""


def flown(ceiling):
    """As if on firmware, since the trainer tests no requirement."""
    result = fly(LIMITS.replace("CEILING", str(ceiling)))
    path = Path(result.path, "result.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"tier": "sitl"}))
    return result


def verdicts(rows):
    return {row["requirement"]: row["verdict"] for row in rows}


def test_each_requirement_has_its_worst_margin_in_every_format(ask):
    flown(8)
    code, rows = ask("requirements", "--out", "r.csv", "--out", "r.html", "--out", "r.md")
    assert (code, set(verdicts(rows).values())) == (0, {"pass"})
    assert rows[1]["worst"][0]["margin"] == pytest.approx(3, abs=0.3)
    table = list(csv.reader(Path("r.csv").read_text().splitlines()))
    assert [row[0] for row in table] == ["Requirement", "'=1+1", "ceiling", "containment"]
    assert all("case/low" in Path(name).read_text() for name in ("r.html", "r.md"))


def test_what_held_in_a_run_that_failed_was_not_tested(ask):
    result = flown(4)
    code, rows = ask("requirements", result.run_id)
    assert (code, verdicts(rows)["ceiling"], verdicts(rows)["containment"]) == (
        1,
        "fail",
        "invalid",
    )
    low = finding(result, "low")
    assert low.first_at < low.at - 0.3


def test_a_limit_that_has_changed_since_its_flight_was_not_tested(ask):
    flown(8)
    write(LIMITS.replace("CEILING", "4"))
    code, rows = ask("requirements")
    assert (code, verdicts(rows)["ceiling"], verdicts(rows)["containment"]) == (
        3,
        "invalid",
        "pass",
    )


def test_the_trainer_tests_no_requirement(ask):
    fly(LIMITS.replace("CEILING", "8"))
    code, rows = ask("requirements")
    assert (code, set(verdicts(rows).values())) == (3, {"invalid"})


def test_a_matrix_names_faults_and_modes_and_shows_margins(cli):
    path = write("""
        matrix: {failure: [gps_degradation, link_loss], how: [LOITER, GUIDED]}
        steps: [{takeoff: 3}, {mode: how}, {fault: failure, for: 2s}, land]
        expect: [{id: low, always: true.alt < 103}]
    """)
    code, out, _ = cli("run", path, "--firmware", "trainer")
    results = [json.loads(each.read_text()) for each in Path("runs").glob("*/result.json")]
    assert (code, "link_loss GUIDED pass 100 m" in " ".join(out.split())) == (0, True)
    assert sorted(each["faults"][0]["kind"] for each in results) == [
        *["gps_degradation"] * 2,
        *["link_loss"] * 2,
    ]


def test_the_fence_distance_is_to_the_nearest_of_all_limits():
    square = Fence([(-50, -50), (50, -50), (50, 50), (-50, 50)])
    mast = Fence([(30, 0)], 5, excludes=True)
    params = {"FENCE_ENABLE": 1, "FENCE_TYPE": 5, "FENCE_ALT_MAX": 40}
    places, heights = np.array([[0, 0], [30, 1], [0, 60], [0, 0]], float), np.array([1, 1, 1, 43.0])
    assert Bounds([square, mast], params.get).clearance(places, heights).tolist() == [
        25,
        -4,
        -10,
        -3,
    ]
