"""Reads a file that is named for its parameters: a parameter file, or a flight log."""

from __future__ import annotations

import math
import re
from pathlib import Path

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import InputError
from flightdeck.engine.logs.recording import Recording
from flightdeck.engine.messages import msg
from flightdeck.engine.spec.formats.paramfile import (
    MAX_INCLUDES,
    PARAMETER_NAME,
    ParamFile,
    read_param_file,
)

_A_LOGS_START = re.compile(rb"ULog|\0.{7}[\xfd\xfe]|.*\xa3\x95\x80|(.*\n)?FMT *,", re.DOTALL)
_LOOKED_AT = 4096


def is_log(path: Path) -> bool:
    with passing_over(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return bool(_A_LOGS_START.match(file.read(_LOOKED_AT)))
    return False


def params_in(log: Recording, until: float = -math.inf) -> dict[str, float]:
    """As a parameter file would have them: each one's first value, or the last that it got until then."""
    values = log.params | {name: value for at, name, value in log.param_changes if at <= until}
    return {
        name: float(f"{value:.7g}") if value % 1 else value
        for name, value in sorted(values.items())
        if PARAMETER_NAME.fullmatch(name) and math.isfinite(value)
    }


def aircraft_params_in(log: Recording, until: float = -math.inf) -> dict[str, float]:
    """Without those of a simulator, which would outweigh an aircraft file."""
    return {
        name: value
        for name, value in params_in(log, until).items()
        if not name.startswith(("SIM_", "SIH_"))
    }


def read_param_source(path: Path, includes: int = MAX_INCLUDES) -> ParamFile:
    """Of a log, each parameter's first value."""
    if not is_log(path):
        return read_param_file(path, includes)
    from flightdeck.engine.logs.reading import read_log

    if not (values := params_in(read_log(path))):
        remedy = msg(
            "Give a log that begins at boot, or save the parameters in your ground station."
        )
        raise InputError(msg("is a log that holds no parameters"), remedy, path)
    return ParamFile(str(path), values, where=dict.fromkeys(values, str(path)), is_of_a_log=True)
