import math
from pathlib import Path

import numpy as np
import pytest
from helpers import Made
from hypothesis import given
from hypothesis import strategies as st

from flightdeck.engine.errors import Cause
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.judge.criteria import Finding, judge_temporal
from flightdeck.engine.judge.record import Ending, FaultRecord, FlightRecord
from flightdeck.engine.judge.sampling import Evidence, Window
from flightdeck.engine.judge.verdict import decide, overall
from flightdeck.engine.spec.scenario.reader import read_scenario

NAN = math.nan


def judged(text, end=None, closed=True, **signals):
    (criterion,) = read_scenario(
        Path("s.yaml"), vocabulary(), f"steps: [land]\nexpect: [{{{text}}}]".encode()
    ).expect
    recording = Made(**signals)
    return judge_temporal(
        Finding("c", text),
        criterion,
        {},
        Evidence(recording),
        Window(0, end or recording.span.end, closed),
    )


def test_the_margin_is_at_the_worst_moment_in_the_signals_unit():
    found = judged("always: abs(alt - 10) < 1", alt=[10, 10.2, 9.4, 10])
    assert (found.outcome, found.margin, found.at, found.unit) == (
        "passed",
        pytest.approx(0.4),
        0.2,
        "m",
    )
    assert found.describe() == "passed with 0.4 m to spare at 0.2 s"
    assert found.limits == (9, 11)


def test_and_takes_the_least_margin_and_or_the_greatest():
    assert judged("always: alt > 1 and alt < 10", alt=[3, 3]).margin == 2
    assert judged("always: alt > 1 or alt < 10", alt=[3, 3]).margin == 7


@pytest.mark.parametrize(("tolerate", "outcome"), [(0, "failed"), (0.2, "failed"), (0.3, "passed")])
def test_a_limit_broken_for_three_tenths_of_a_second(tolerate, outcome):
    assert (
        judged(
            f"never: tilt > 30, tolerate: {tolerate}", tilt=[0] * 20 + [31] * 3 + [0] * 20
        ).outcome
        == outcome
    )


def test_eventually_passes_at_its_first_moment_and_fails_at_its_nearest():
    assert judged("eventually: alt > 2", alt=[0, 3, 4, 0]).at == 0.1
    found = judged("eventually: alt > 5", alt=[0, 3, 4, 0])
    assert (found.outcome, found.margin, found.at) == ("failed", -1, 0.2)


@pytest.mark.parametrize(
    "text", ["always: alt < 5", "never: alt > 5", "eventually: alt > 5", "always: not alt > 5"]
)
def test_what_is_unknown_never_passes(text):
    assert judged(text, roll=[0, 0]).outcome == "not_judged"
    assert judged(text, alt=[1, 1, NAN]).outcome == "not_judged"
    assert judged(text, end=10, alt=[1, 1]).outcome == "not_judged", "the signal went stale"
    assert judged(text, closed=False, alt=[1, 1]).outcome == "not_judged"


def test_eventually_does_not_fail_on_what_it_could_not_see():
    assert judged("eventually: alt > 5", alt=[1, *[NAN] * 200, 1]).outcome == "not_judged"


def test_a_violation_counts_even_beside_missing_data():
    assert judged("always: alt < 5", closed=False, alt=[NAN, 6]).outcome == "failed"


def test_modes_compare_by_their_own_and_by_portable_names():
    assert (
        judged(
            "always: \"mode == 'position' and mode in ('LOITER', 'POSHOLD')\"", mode=[5, 16]
        ).outcome
        == "passed"
    )
    assert judged("always: mode == 'land'", mode=[9, 6]).outcome == "failed"


@given(
    st.sampled_from(["always", "never", "eventually"]),
    st.sampled_from(
        ["alt > 0.5", "abs(alt) < 2.5 and alt > -1.5", "not (alt < 0.5 or alt * alt > 9.5)"]
    ),
    st.lists(st.integers(-5, 5) | st.just(NAN), min_size=7, max_size=12),
)
def test_a_margins_sign_agrees_with_its_outcome(shape, condition, heights):
    found = judged(f"{shape}: {condition}", alt=heights)
    if found.outcome == "not_judged":
        assert np.isnan(heights).any()
    else:
        assert (found.margin > 0) == (found.outcome == "passed")
        # One sample decides, whatever the others were. Without such a sample, all must be known.
        decided = found.outcome == ("passed" if shape == "eventually" else "failed")
        assert decided or not np.isnan(heights).any()


def joined(parts, operators):
    triples = st.tuples(parts, st.sampled_from(operators), parts)
    return triples.map(lambda each: "({} {} {})".format(*each))


NUMBERS = st.recursive(
    st.sampled_from(["alt", "climb", "1", "2.5", "-3"]),
    lambda inner: joined(inner, ["+", "-", "*"]) | inner.map("abs({})".format),
    max_leaves=4,
)
CONDITIONS = st.recursive(
    joined(NUMBERS.map("(alt + {})".format), ["<", ">", "<=", ">="]),
    lambda inner: joined(inner, ["and", "or"]) | inner.map("(not {})".format),
    max_leaves=4,
)


@given(CONDITIONS, st.integers(-4, 4), st.integers(-4, 4))
def test_an_expression_means_what_python_takes_it_to_mean(condition, alt, climb):
    found = judged(f"always: '{condition}'", alt=[alt] * 3, climb=[climb] * 3)
    holds = eval(condition, {"alt": alt, "climb": climb})
    assert found.outcome == ("passed" if holds else "failed")
    assert found.margin >= 0 if holds else found.margin <= 0


@given(CONDITIONS, st.sampled_from(["always", "never", "eventually"]))
def test_no_expression_passes_on_unknown_data(condition, shape):
    assert judged(f"{shape}: '{condition}'", alt=[NAN] * 3, climb=[1] * 3).outcome == "not_judged"


FAILED, UNJUDGED = Finding("a", "", "failed"), Finding("b", "")
UNPROVEN = FaultRecord("f", "wind", "air", concluded=True)


@pytest.mark.parametrize(
    ("cause", "findings", "faults", "lacking", "expected"),
    [
        (Cause.UNMET, [FAILED], [], [], ("skipped", "environment")),
        (Cause.SETUP, [FAILED], [], [], ("error", "environment")),
        (Cause.NOT_READY, [FAILED], [], [], ("invalid", "vehicle_readiness")),
        (Cause.CRASH, [FAILED], [UNPROVEN], [], ("fail", "acceptance")),
        (Cause.CRASH, [], [UNPROVEN], [], ("invalid", "environment")),
        (Cause.CRASH, [], [], ["x"], ("fail", "procedure")),
        (Cause.BROKEN, [UNJUDGED], [], ["x"], ("error", "infrastructure")),
        (Cause.STEP, [UNJUDGED], [], ["x"], ("fail", "procedure")),
        (None, [UNJUDGED], [], ["x"], ("error", "evidence")),
        (None, [UNJUDGED], [], [], ("invalid", "evidence")),
        (None, [], [], [], ("pass", None)),
    ],
)
def test_the_first_rule_that_applies_decides(cause, findings, faults, lacking, expected):
    record = FlightRecord(
        ending=cause and Ending(cause, "code", ""), faults=faults, finished=not cause
    )
    assert decide(record, findings, lacking)[:2] == expected


def test_over_several_runs_skips_decide_only_when_nothing_flew():
    verdicts = ["fail", "error", "invalid", "pass", "skipped"]
    assert [overall(verdicts[start:]) for start in range(5)] == verdicts
