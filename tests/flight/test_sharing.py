"""Flights that begin alike are forked where they part."""

from pathlib import Path

import pytest

from flightdeck.engine.execution.planning import plan_suite
from flightdeck.engine.flight.sharing import with_shared_steps
from flightdeck.engine.settings import load_settings

MATRIX = """\
inputs: {far: 5}
matrix: {far: [5, 10]}
steps: [{takeoff: 5}, {goto: {east: 5}}, {hold: 4}, {goto: {north: far}}]
"""


def partings(*texts):
    for number, text in enumerate(texts):
        Path(f"{number}.yaml").write_text(text)
    names = [f"{number}.yaml" for number in range(len(texts))]
    plans = plan_suite(names, load_settings(firmware="trainer"))
    return [plan.shared_steps for plan in with_shared_steps(plans)]


def test_flights_part_at_the_first_step_that_steers_otherwise():
    other = "steps: [{takeoff: 5, id: up, expect: [{always: alt < 9}]}, land]"
    assert partings(MATRIX, other, "steps: [{takeoff: 6}]") == [(1, 3), (1, 3), (1,), ()]


def test_flights_with_other_parameters_or_a_program_share_no_step():
    steps = "steps: [{takeoff: 5}, {hold: 1}]\n"
    program = "steps: [{takeoff: 5}, {program: [sh]}]"
    assert partings(steps, f"{steps}params: {{LAND_SPEED: 70}}", program) == [(), (), ()]


@pytest.mark.parametrize("firmware", ["copter", "px4"])
def test_a_forked_flight_has_the_digest_that_it_has_alone(ask, real, firmware):
    Path("cells.yaml").write_text(MATRIX)
    words = ["run", "cells.yaml", "--firmware", real(firmware), "--seed", 3]
    together, (alone,) = ask(*words, "-j", 1)[1], ask(*words, "--shard", "2/2")[1]
    assert "forked" in together[1]["link_reason"]
    assert together[0]["digest"] != together[1]["digest"] == alone["digest"]
