"""`external.jsonl`: all that reached a flight from outside, with the moment at which it did."""

from __future__ import annotations

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from flightdeck.engine.errors import InputError, unknown_schema
from flightdeck.engine.link.frames import Splitter
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import ProgramClock

SCHEMA = 2
"""The first had no moments within a round, and only the first four kinds."""
FILE_NAME = "inputs/external.jsonl"
Kind = Literal[
    "connected", "mavlink", "printed", "exit", "clock", "caveat", "port",
    "dds", "topic", "lacking", "mismatch", "discovered",
]  # fmt: skip


class Arrival(NamedTuple):
    """A frame in hex, a line of output, an exit code, or a fact about the peer."""

    kind: Kind
    data: str = ""


class Moment(NamedTuple):
    """A stop of the vehicle's clock, counted so that a replay finds it again."""

    round: int
    """The rounds of telemetry since the peer began."""
    beat: int = 0
    """The times that the vehicle has written since that round."""
    after: int = 0
    """The nanoseconds since it last did."""

    @property
    def ends_round(self) -> bool:
        return not (self.beat or self.after)


Track = Mapping[Moment, Sequence[Arrival]]
"""What one peer did."""
Tape = Mapping[str, Track]


class TapeWriter:
    """Adds to a run's recording. Several may share it."""

    def __init__(self, folder: Path) -> None:
        self._path, self._lines = folder / FILE_NAME, list[str]()

    def add(self, peer: str, moment: Moment, at: float, arrivals: Iterable[Arrival]) -> None:
        when = {"round": moment.round} if moment.ends_round else moment._asdict()
        place = {"at": round(at, 3), **when, "from": peer}
        entries = (place | {"kind": kind, "data": data} for kind, data in arrivals)
        self._lines += [json.dumps(entry) + "\n" for entry in entries] or [""]

    def flush(self) -> None:
        if self._lines:
            lines, self._lines = self._lines, []
            with self._path.open("a", encoding="utf-8") as file:
                file.write("" if file.tell() else json.dumps({"schema": SCHEMA}) + "\n")
                file.writelines(lines)


def read_tape(folder: Path, until: float = math.inf) -> Tape | None:
    """None of a run that nothing reached from outside."""
    if not (path := folder / FILE_NAME).is_file():
        return None
    tape: dict[str, dict[Moment, list[Arrival]]] = defaultdict(dict)
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        where = f"{path}:{number}"
        try:
            entry = json.loads(line)
            if number > 1:
                arrival = _checked(Arrival(entry["kind"], entry["data"]))
                track = tape[entry["from"]]
                if entry.get("at", 0) <= until:
                    counts = entry["round"], entry.get("beat", 0), entry.get("after", 0)
                    track.setdefault(Moment(*map(int, counts)), []).append(arrival)
            elif entry["schema"] not in (1, SCHEMA):
                raise unknown_schema(entry["schema"], SCHEMA, where)
        except (ValueError, KeyError, TypeError, OverflowError):
            raise InputError(msg("is damaged"), msg("Copy the run again."), where) from None
    return dict(tape)


def _checked(arrival: Arrival) -> Arrival:
    kind, data = arrival
    is_whole = kind in get_args(Kind) and isinstance(data, str)
    if kind == "mavlink":
        is_whole = len(Splitter(keeps_unknown=True).feed(bytes.fromhex(data))) == 1
    elif kind == "clock":
        ProgramClock(data)
    elif kind == "dds":
        bytes.fromhex(data)
    elif kind == "topic":
        is_whole = bool(re.fullmatch(r"(/\w+){2,} \d{1,4} [\w\[\] ;]{0,30000}", data))
    if not is_whole or (kind == "exit" and not data.isdecimal()):
        raise ValueError(arrival)
    return arrival
