"""The pack and the power of a hover, from the battery monitor."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from attrs import evolve

from flightdeck.engine.firmware.aircraft.design import cells_in
from flightdeck.engine.fitting.estimate import Basis, Estimate, measured, regress, unknown
from flightdeck.engine.fitting.samples import RATE, Mask, Samples, resampled, smoothed
from flightdeck.engine.messages import msg
from flightdeck.engine.scales import Array
from flightdeck.engine.spec.aircraft import (
    FULL_CELL,
    MEAN_CELL,
    MOST_SAG,
    QUANTITIES,
    Pack,
    usual_resistance,
)

CELL_VOLTS = (3.2, 4.4)
"""Between which a cell is at the start of a flight."""
LEAST_AMPS = 0.3
DEFAULT_CAPACITY = 3300
_CAPACITIES = ("BATT_CAPACITY", "BAT1_CAPACITY", "BAT_CAPACITY")
_NO_SENSOR = msg("Fly with a battery monitor that measures the current.")


class BatteryFit(NamedTuple):
    """No pack if the logs have no voltage, and no watts if they do not tell the current."""

    pack: Pack | None
    hover_watts: float
    estimates: list[Estimate]


def fit_battery(flights: Sequence[tuple[Samples, Mask]], loads: Sequence[Array]) -> BatteryFit:
    """`loads` are each log's thrust over its weight."""
    params = flights[0][0].log.params
    volts = np.concatenate([samples.volts[samples.is_armed] for samples, _ in flights])
    if not (volts := volts[volts > CELL_VOLTS[0]]).size:
        return BatteryFit(
            None, 0.0, [unknown("hover.current", _NO_SENSOR), unknown("battery", _NO_SENSOR)]
        )
    cells, capacity = _cells(float(np.percentile(volts, 99)), params), _capacity(params)
    has_current = all(
        np.median(np.nan_to_num(samples.amps[used])) > LEAST_AMPS for samples, used in flights
    )
    resistance = (
        _resistance(flights, cells.number)
        if has_current
        else unknown("battery.resistance", _NO_SENSOR)
    )
    ohms = resistance.number or usual_resistance(cells.number, capacity.number)
    pack = Pack(int(cells.number), capacity.number, ohms)
    watts, share = _hover_power(flights, loads) if has_current else _power_by_charge(flights, pack)
    amps = pack.current_for(watts, pack.full_volts)
    current = measured("hover.current", amps, amps * share, _NO_SENSOR)
    if current.value and not has_current:
        note = msg("No current was logged. This is from the autopilot's estimate of the charge.")
        current = evolve(current, note=note)
    return BatteryFit(pack, watts if current.value else 0.0, [current, cells, capacity, resistance])


def _cells(volts: float, params: Mapping[str, float]) -> Estimate:
    stated = cells_in(params)
    if stated > 0 and CELL_VOLTS[0] < volts / stated < CELL_VOLTS[1]:
        return Estimate("battery.cells", Basis.PARAMETERS, stated)
    note = msg(
        "The fewest that give {volts:.1f} V. Correct it if the pack was far from full.", volts=volts
    )
    return Estimate("battery.cells", Basis.MEASURED, math.ceil(volts / CELL_VOLTS[1]), note=note)


def _capacity(params: Mapping[str, float]) -> Estimate:
    _, least, most, _ = QUANTITIES["capacity"]
    for name in _CAPACITIES:
        if least <= params.get(name, 0) <= most:
            is_default = params[name] == DEFAULT_CAPACITY
            note = (
                msg("{name} is at its default. Check it against the pack.", name=name)
                if is_default
                else name
            )
            return Estimate("battery.capacity", Basis.PARAMETERS, round(params[name]), note=note)
    return unknown("battery.capacity", msg("Write it as the pack's label has it."))


def _resistance(flights: Sequence[tuple[Samples, Mask]], cells: float) -> Estimate:
    """From how the voltage moves when the current does, within a second, in which the charge hardly falls."""
    changes = []
    for samples, used in flights:
        both = smoothed(np.column_stack([samples.amps, samples.volts]))
        is_wanted = used | (samples.is_armed & ~samples.is_flying)  # a takeoff is the clearest step
        changes.append((both[RATE:] - both[:-RATE])[is_wanted[RATE:]])
    amps, volts = (rows := np.concatenate(changes))[np.isfinite(rows).all(axis=1)].T
    fit = regress(np.column_stack([-amps, np.ones(len(amps))]), volts)
    hover_amps = np.nanmedian(np.concatenate([samples.amps[used] for samples, used in flights]))
    is_plausible = fit.values[0] < min(
        MOST_SAG * cells * FULL_CELL / hover_amps / 1.5, QUANTITIES["resistance"].most
    )
    otherwise = msg("Log the takeoff, and a few brisk climbs.")
    return measured(
        "battery.resistance", fit.values[0] * is_plausible, fit.uncertainties[0], otherwise
    )


def _hover_power(
    flights: Sequence[tuple[Samples, Mask]], loads: Sequence[Array]
) -> tuple[float, float]:
    """In watts, with its uncertainty as a share. The simulator's power grows in line with the thrust."""
    rows = np.concatenate(
        [
            smoothed(np.column_stack([load, samples.volts * samples.amps]))[used]
            for (samples, used), load in zip(flights, loads, strict=True)
        ]
    )
    load, watts = rows[np.isfinite(rows).all(axis=1)].T
    fit = regress(load[:, None], watts)
    return float(fit.values[0]), float(fit.uncertainties[0] / fit.values[0])


def _power_by_charge(flights: Sequence[tuple[Samples, Mask]], pack: Pack) -> tuple[float, float]:
    """The same without a current sensor, from the longest log."""
    samples, used = max(flights, key=lambda flight: flight[1].sum())
    left = resampled(samples.log.series("battery_status.remaining"), samples.t)
    used = used & (left > 0)
    if not pack.capacity or used.sum() < 10 * RATE:
        return 0.0, math.inf
    seconds_armed = np.cumsum(samples.is_armed)[used] / RATE
    fit = regress(np.column_stack([-seconds_armed, np.ones(used.sum())]), left[used])
    if not fit.values[0] > 0:
        return 0.0, math.inf
    amps = float(fit.values[0]) * pack.capacity * 3.6
    watts = amps * (pack.cells * MEAN_CELL - amps * pack.resistance)
    return max(0.0, watts), float(fit.uncertainties[0] / fit.values[0])
