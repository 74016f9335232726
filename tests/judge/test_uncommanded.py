"""Changes of mode that nobody commanded, on made recordings."""

import numpy as np
import pytest
from helpers import Made

from flightdeck.engine.judge.record import FlightRecord
from flightdeck.engine.judge.uncommanded import mode_changes
from flightdeck.engine.logs.recording import Series, StatusText


class OneHeartbeatASecond(Made):
    def read_series(self, name):
        whole = super().read_series(name)
        return Series(whole.t[::10], whole.v[::10], name)


@pytest.mark.parametrize(("said_at", "is_failsafe"), [(5.0, True), (3.9, True), (2.0, False)])
def test_a_failsafe_is_known_though_the_heartbeat_shows_its_mode_late(said_at, is_failsafe):
    telemetry = OneHeartbeatASecond(armed=np.ones(80), mode=[5] * 50 + [6] * 30)
    telemetry.said = [StatusText(said_at, "Failsafe activated\t", 2)]
    (change,) = mode_changes(telemetry, None, FlightRecord())
    assert (change.is_failsafe, change.reason) == (
        is_failsafe,
        '"Failsafe activated"' * is_failsafe,
    )
