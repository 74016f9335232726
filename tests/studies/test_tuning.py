"""Tuning, and a scenario's own metrics in the studies."""

from pathlib import Path

import pytest
from helpers import write

from flightdeck.engine.spec.formats.paramfile import read_params

LANDING = """
    metrics:
      coming_down: {value: time_where(airborne), over: land-1, better: lower}
      share: max(alt) / 100
    steps: [{takeoff: 3}, land]
    expect: [{id: soft, metric: touchdown_speed < 1}]
"""
TUNE = ("search", "case.yaml", "--firmware", "trainer", "--seeds", 1, "-j", 1)


def test_the_winner_is_the_best_that_passes_and_is_checked_on_another_seed(ask):
    write(LANDING)
    code, found = ask(
        *TUNE, "--vary", "LAND_SPEED=30..170", "--minimise", "coming_down", "--max-flights", 9
    )
    winner, tried = found["winner"], found["candidates"]
    assert (code, found["flights"], found["check"]["holds"]) == (0, 9, True)
    assert 50 < winner["values"]["LAND_SPEED"] <= 100
    assert min(each["score"] for each in tried) < winner["score"] < found["before"]["score"]
    assert read_params(Path(found["param_file"])) == winner["values"]
    assert [ask("show", each["run_ids"][0])[1]["seed"] for each in (winner, found["check"])] == [
        0,
        1,
    ]


def test_no_file_is_written_if_nothing_passes(ask):
    write(LANDING)
    code, found = ask(
        *TUNE, "--vary", "LAND_SPEED=150..190", "--minimise", "coming_down", "--max-flights", 7
    )
    assert (code, found["winner"], found["param_file"]) == (1, None, None)


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        ("--vary A=1..2 --minimise coming_dwon", "Did you mean 'coming_down'"),
        ("--vary heading=1..2 --minimise share", "cannot tune heading"),
        ("--vary A=1..2 --minimise share --max-flights 3", "--max-flights 7 or more"),
        (" ".join(f"--vary {each}=1..2" for each in "ABCDE") + " --minimise share", "at most 4"),
    ],
)
def test_a_tuning_that_cannot_work_is_refused(cli, words, problem):
    write(LANDING)
    code, _, err = cli(*TUNE, *words.split())
    assert (code, problem in err) == (2, True), err


def test_a_comparison_knows_which_way_is_better_and_sees_a_small_metric_move(ask):
    write(LANDING.replace("takeoff: 3", "takeoff: height") + "    inputs: {height: 3}\n")
    old, new = (
        ask("run", "case.yaml", "--firmware", "trainer", "--set", f"height={each}")[1][0]["run_id"]
        for each in (6, 3)
    )

    def outcomes(*more):
        found = ask("compare", new, "--baseline", old, "--intended", "scenario", *more)[1]
        return [found["metrics"][name]["outcome"] for name in ("coming_down", "share")]

    assert outcomes() == ["improved", "degraded"]
    assert outcomes("--tolerance", "share=0.1") == ["improved", "unchanged"]
