import pytest
from helpers import fly, outcome

from flightdeck import InputError


def test_the_flight_goes_on_after_an_optional_step_is_refused():
    result = fly("steps: [{takeoff: 3}, {mode: FLIP, optional: true}, land]")
    refused = next(each for each in result.steps if each.id == "mode-1")
    assert (result.verdict, refused.status) == ("pass", "abandoned")
    assert "the trainer lacks it" in refused.detail
    assert fly("steps: [{takeoff: 3}, {mode: FLIP}, land]").verdict == "fail"


def test_its_timeout_still_ends_the_flight():
    result = fly("steps: [{takeoff: 3}, {wait: alt > 9, timeout: 2, optional: true}, land]")
    assert outcome(result) == ("fail", "procedure", "step_timeout")


def test_it_cannot_also_be_one_that_must_be_refused():
    with pytest.raises(InputError, match=r"case.yaml:1: a step that must be refused"):
        fly("steps: [{mode: FLIP, optional: true, refused: lacks}]")
