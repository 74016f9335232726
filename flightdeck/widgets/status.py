"""The status line."""

from __future__ import annotations

import math

from flightdeck.engine.live.attendants import Reading
from flightdeck.widgets.horizon import figure
from flightdeck.widgets.ink import Ink

FIXES = {0: "none", 1: "no fix", 2: "2D", 3: "3D", 4: "DGPS", 5: "RTK", 6: "RTK"}


class StatusLine(Ink):
    def draw(self, reading: Reading, asked: float, state: str) -> None:
        """`state` is empty while data flows, or says why it does not: PAUSED, STALE or ENDED."""
        fix, ready = reading["gps_fix"], reading["ready"]
        gps = (
            f"{FIXES.get(int(fix), '3D')}/{figure(reading['satellites'], '.0f')}"
            if math.isfinite(fix)
            else "--"
        )
        battery = f"{figure(reading['battery_voltage'], '.1f')}V"
        wide = self.size.width >= 100
        if wide and math.isfinite(reading["battery_remaining"]):
            battery += f" {reading['battery_remaining']:.0f}%"
        speed = f"{figure(reading.speed, '.0f' if reading.speed > 9.5 else '.1f')}x"
        if wide or not math.isclose(asked, reading.speed, rel_tol=0.15):
            speed += f" of {'max' if asked == math.inf else f'{asked:g}x'}"
        line = [
            (f" {reading.mode or '--'} ", "badge"),
            (" ", ""),
            (" ARMED ", "alarm") if reading.armed else ("disarmed", "soft"),
            (" READY", "good")
            if ready == 1
            else (" NOT READY", "odd")
            if ready == 0
            else (" ready --", "soft"),
            ("  GPS ", "soft"),
            (gps, "" if fix >= 3 else "bad"),
            (f"  {battery}", ""),
            ("  T+", "soft"),
            (f"{int(reading.at) // 60:02d}:{int(reading.at) % 60:02d}  ", ""),
        ]
        if state:
            line = [(text, role if state == "PAUSED" else "soft") for text, role in line]
        self.show(
            [
                [
                    *line,
                    (f" {state} ", "alarm" if state == "STALE" else "badge")
                    if state
                    else (speed, ""),
                ]
            ]
        )
