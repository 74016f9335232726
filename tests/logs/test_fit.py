"""`fit`, on a flight that is computed here from known values, and on public logs."""

import re
from pathlib import Path

import numpy as np
import pytest
from helpers import Made

from flightdeck.engine.errors import InputError
from flightdeck.engine.fitting.fit import fit_logs
from flightdeck.engine.logs.recording import Identity
from flightdeck.engine.spec.aircraft import read_aircraft

G, DRAG, HOVER, WATTS, OHMS, WIND = 9.80665, 0.2, 0.42, 600.0, 0.02, 3.0


class Flight(Made):
    """Two minutes to and fro at 20 m, against linear drag in a wind, nose to the north."""

    identity = Identity("px4", "copter")
    param_changes = ((0, "CA_ROTOR_COUNT", 6), (0, "BAT1_CAPACITY", 9000), (0, "SIH_MASS", 77))

    def __init__(self, swing=10.0, height=20.0):
        t = np.arange(1200) / 10
        north_speed, climb = swing * np.sin(t / 6), np.sin(t / 2)
        forward = np.gradient(north_speed, t) + DRAG * (north_speed - WIND)
        up = G + np.gradient(climb, t) + DRAG * climb
        load, level = np.hypot(forward, up) / G, 0 * t
        resting = 25 - t / 200
        amps = (resting - np.sqrt(resting**2 - 4 * WATTS * load * OHMS)) / (2 * OHMS)
        fields = {"vehicle_thrust_setpoint.xyz[2]": -HOVER * load, "battery_status.current_a": amps}
        super().__init__(
            north_speed=north_speed,
            east_speed=level,
            climb=climb,
            roll=level,
            yaw=level,
            pitch=-np.degrees(np.arctan2(forward, up)),
            alt=level + height,
            battery_voltage=resting - amps * OHMS,
            **fields,
        )


@pytest.fixture
def log(monkeypatch):
    def serve(flight):
        monkeypatch.setattr("flightdeck.engine.fitting.fit.read_log", lambda path: flight)
        return Path("flight.ulg")

    return serve


def test_the_file_holds_what_the_flight_was_made_from(log, cli):
    code, out, _ = cli("fit", log(Flight()), "--mass", 4, "--out", "ours.yaml")
    aircraft = read_aircraft(Path("ours.yaml"))
    speed, lean, _ = aircraft.cruise
    assert (code, aircraft.frame, aircraft.mass) == (0, "hexax", 4)
    assert aircraft.hover_throttle == pytest.approx(HOVER, rel=0.01)
    assert G * np.tan(np.radians(lean)) / speed == pytest.approx(DRAG, rel=0.02)
    assert aircraft.battery.resistance == pytest.approx(OHMS, rel=0.05)
    watts = aircraft.hover_current * aircraft.battery.volts_at(aircraft.hover_current)
    assert watts == pytest.approx(WATTS, rel=0.01)
    assert "SIH_MASS" not in aircraft.param_files[0].values
    assert "not flown against the log" in out
    assert "exists already" in cli("fit", "flight.ulg", "--out", "ours.yaml")[2]


def test_the_wind_is_found_without_the_part_that_is_kept_for_the_check(log):
    fit = fit_logs([log(Flight())], 4)
    assert fit.unfitted.wind == pytest.approx((WIND, 0), abs=0.2)
    assert fit.seconds < 120 - 39


def test_a_hover_tells_no_drag_and_a_guess_is_called_one(log):
    estimates = {found.key: found for found in fit_logs([log(Flight(swing=0))], None).estimates}
    assert estimates["cruise"].value is None
    assert "Fly straight" in estimates["cruise"].note
    assert (estimates["mass"].basis, estimates["inertia"].basis) == ("guessed", "unknown")


def test_a_log_with_no_flight_and_a_mass_in_grams_are_refused(log):
    with pytest.raises(InputError, match="holds no flight"):
        fit_logs([log(Flight(height=0))], 4)
    with pytest.raises(InputError, match="--mass: mass cannot be 4000"):
        fit_logs([log(Flight())], 4000)


def test_every_public_log_is_fitted_or_refused_in_words(cli, samples):
    logs = sorted([*samples.glob("dataflash/*"), *samples.glob("ulog/*")])
    codes = {path.name: cli("fit", path, "--force", "--no-check")[0] for path in logs}
    assert set(codes.values()) == {0, 2}
    assert codes["copter-3.3dev-flight.bin"] == 0
    assert (
        cli(
            "fit", samples / "dataflash/copter-3.3dev-flight.bin", "--no-check", "--out", "old.yaml"
        )[0]
        == 0
    )
    assert re.search(r"frame: X +# From the parameters", Path("old.yaml").read_text())
