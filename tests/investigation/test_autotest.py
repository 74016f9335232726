import pytest
from helpers import write

from flightdeck.engine.investigation.autotest import verdict_in

PASSED = 'AT-0031.2: PASSED: "ModeAltHold (Test AltHold Mode)"'
FAILED = 'AT-0031.2: FAILED: "ModeAltHold (Test AltHold Mode)": AutoTestTimeoutException()'


@pytest.mark.parametrize(
    ("console", "status", "verdict"),
    [
        (PASSED, 0, "pass"),
        (FAILED, 1, "fail"),
        (PASSED, 1, "error"),
        (PASSED.replace("ModeAltHold", "ModeAltHoldTwice"), 0, "error"),
        ("", 0, "error"),
    ],
)
def test_only_autotests_own_line_gives_a_verdict(console, status, verdict):
    assert verdict_in(write(console, "log"), "Copter.ModeAltHold", status).verdict == verdict
