"""The trainer's physics: a point mass that leans to accelerate. Horizontal vectors are complex
numbers, north + east j."""

from __future__ import annotations

import cmath
import math
import random

from flightdeck.engine.geo import turn

STEP = 0.02
GRAVITY = 9.81
DRAG = 0.25
MAX_LEAN = GRAVITY * math.tan(math.radians(30))


def limited(vector: complex, length: float) -> complex:
    return vector if abs(vector) <= length else vector / abs(vector) * length


class Body:
    """The trainer's position, velocity and lean."""

    def __init__(self, seed: int, heading: float) -> None:
        self.noise = random.Random(seed)
        self.place = self.velocity = self.lean = self.drag = self.gust = 0j
        self.alt = self.climb = self.lift = 0.0
        self.yaw = heading
        self.roll = self.pitch = 0.0
        self.rates = (0.0, 0.0, 0.0)
        self._trim = 0j

    @property
    def nose(self) -> complex:
        return cmath.rect(1, math.radians(self.yaw))

    def step(
        self,
        powered: bool,
        velocity: complex,
        climb: float,
        yaw_rate: float,
        wind: complex,
        rough: float,
    ) -> None:
        """Advance by STEP towards these speeds."""
        jolt = complex(self.noise.gauss(0, 1), self.noise.gauss(0, 1))
        self.gust += jolt * (0.01 + rough * 0.2) - self.gust * STEP
        aloft = self.alt > 0
        error = velocity - self.velocity
        if aloft and abs(error) < 1:
            self._trim += error * STEP
        demand = limited(error * 2, 3.5) + velocity * DRAG + self._trim if aloft and powered else 0j
        self.lean += (limited(demand, MAX_LEAN) - self.lean) * STEP / 0.2
        self.drag = (wind + self.gust - self.velocity) * DRAG if aloft else 0j
        self.velocity = self.velocity + (self.lean + self.drag) * STEP if aloft else 0j
        self.place += self.velocity * STEP

        lift = max(-2.5, min(2.5, (climb - self.climb) * 4)) if powered else -GRAVITY
        self.lift += (lift - self.lift) * STEP / 0.1
        self.climb += (self.lift + jolt.real * 0.05 * aloft) * STEP
        self.alt += self.climb * STEP
        if self.alt <= 0:
            self.alt = self.climb = 0.0

        body = self.lean / self.nose
        roll, pitch = math.atan(body.imag / GRAVITY), -math.atan(body.real / GRAVITY)
        spin = self.rates[2] + (math.radians(yaw_rate) * aloft - self.rates[2]) * STEP / 0.15
        self.rates = ((roll - self.roll) / STEP, (pitch - self.pitch) / STEP, spin)
        self.roll, self.pitch = roll, pitch
        self.yaw = turn(self.yaw + math.degrees(spin) * STEP)
