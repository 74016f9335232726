"""The vehicle's parameters: a full download, then reads and writes that are read back.

Each may be called by any name that it has had.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import lru_cache

from flightdeck.engine.errors import Cause, FlightAborted
from flightdeck.engine.link.dialect import mav
from flightdeck.engine.link.link import Link, Task
from flightdeck.engine.messages import join, msg
from flightdeck.engine.outcomes import Code
from flightdeck.engine.params.renames import Renames, Spelling

ATTEMPTS = 4
ANSWER_SECONDS = 1.5
QUIET_SECONDS = 3.0
BATCH = 15
"""Requests at once. ArduPilot queues 20, and drops the rest."""
MOST_HINTS = 20
SHORTENING = 2e-7
"""The share by which a value may be rounded to read as it was likely written."""


def same(a: float, b: float) -> bool:
    """Equal, as far as a 32-bit float can tell that was then shortened by `decoded`."""
    return math.isclose(a, b, rel_tol=SHORTENING + 2**-23, abs_tol=1e-30)


@lru_cache(maxsize=4096)
def decoded(payload: bytes, kind: int, bytewise: bool) -> float:
    """PX4 packs an integer's bytes into the float field. ArduPilot converts it."""
    integer = bytewise and kind != mav.MAV_PARAM_TYPE_REAL32
    value = float(struct.unpack_from("<i" if integer else "<f", payload)[0])
    short = float(f"{value:.7g}")
    return (
        short
        if not value.is_integer() and math.isclose(short, value, rel_tol=SHORTENING)
        else value
    )


class Parameters:
    """Reads and writes parameters, under their old or their new names."""

    def __init__(self, link: Link, bytewise: bool, renames: Renames) -> None:
        self.link, self.bytewise, self.renames = link, bytewise, renames
        self.values: dict[str, float] = {}
        """By the firmware's own names."""
        self.at_boot: dict[str, float] = {}
        self._kinds: dict[str, int] = {}
        self._answers: dict[str, int] = {}
        self._indexes: set[int] = set()
        self._count = 0
        self.added_until = -math.inf
        """The time until which a script may still add a name that is missing."""

    def listen(self) -> None:
        for message in self.link.arrived("PARAM_VALUE"):
            name, kind = message.text("param_id"), message["param_type"]
            value = decoded(message.payload[:4], kind, self.bytewise)
            if name.startswith("_"):
                continue
            self._count = message["param_count"]
            self._indexes.add(message["param_index"])
            if math.isfinite(value):  # some versions answer an unknown name with NaN
                self.values[name], self._kinds[name] = value, kind
                self._answers[name] = self._answers.get(name, 0) + 1
                self.at_boot.setdefault(name, value)

    def spelling(self, name: str) -> Spelling | None:
        """How this firmware spells a parameter, if it is known to have it."""
        return self.renames.among(name, self.values)

    def get(self, name: str, default: float = math.nan) -> float:
        return self.renames.get(self.values, name, default)

    def native(self, wanted: Mapping[str, float]) -> dict[str, float]:
        """In this firmware's names and units, without those that it lacks."""
        found = {}
        for name, value in wanted.items():
            if spelling := self.spelling(name):
                own = spelling.value(value)
                rounds = spelling.name != name and self.is_integer(spelling.name)
                found[spelling.name] = round(own) if rounds else own
        return found

    def is_integer(self, name: str) -> bool:
        return bool(self._kinds[name] != mav.MAV_PARAM_TYPE_REAL32)

    def download(self) -> Task[None]:
        link = self.link
        if link.booted_at:
            self._indexes, self._count = set(), 0
        for _ in range(ATTEMPTS * 2):
            missing = set(range(self._count)) - self._indexes
            if self._count and not missing:
                return
            if not self._count or len(missing) > 100:
                link.send(mav.MAVLink_param_request_list_message(*link.address))
            else:
                for index in sorted(missing)[:20]:
                    link.send(mav.MAVLink_param_request_read_message(*link.address, b"", index))
            quiet_at = link.now + QUIET_SECONDS
            while link.now < quiet_at and not (self._count and self._complete()):
                known = len(self._indexes)
                yield
                if len(self._indexes) > known:
                    quiet_at = link.now + QUIET_SECONDS
        if not self.values:
            raise FlightAborted(
                Cause.SETUP, Code.NO_PARAMETERS, msg("the vehicle did not send its parameters")
            )

    def _complete(self) -> bool:
        return self._indexes.issuperset(range(self._count))

    def look_up(self, names: Iterable[str], *, patient: bool = True) -> Task[list[str]]:
        """Ask for those that the download left out, as it does hidden ones. Returns the missing."""
        unseen = [name for name in dict.fromkeys(names) if not self.spelling(name)]
        asking = [spelling for name in unseen for spelling in self.renames.names(name)]
        for start in range(0, len(asking), BATCH):
            # Answers come in order, so one that is sure to come tells that the rest will not.
            yield from self._ask([*asking[start : start + BATCH], next(iter(self.values))])
        missing = [name for name in unseen if not self.spelling(name)]
        if missing and patient and self.link.now < self.added_until:
            yield from self.link.sleep(1.0)
            return (yield from self.look_up(missing))
        return missing

    def _ask(self, names: list[str]) -> Task[None]:
        """Until the last is answered."""
        link, before = self.link, self._answers[names[-1]]
        for _ in range(ATTEMPTS):
            for name in names:
                message = mav.MAVLink_param_request_read_message(*link.address, name.encode(), -1)
                link.send(message, harness=True)
            if (yield from link.until(lambda: self._answers[names[-1]] > before, ANSWER_SECONDS)):
                return
        raise FlightAborted(
            Cause.SETUP, Code.NO_PARAMETERS, msg("the vehicle stopped answering for its parameters")
        )

    def require(self, names: Iterable[str]) -> Task[None]:
        if missing := (yield from self.look_up(names)):
            raise self.missing(dict.fromkeys(missing, ""))

    def missing(self, places: Mapping[str, str], remedy: str = "") -> FlightAborted:
        """The error for these names, each with the place where it was written, or none."""
        listed, known = (
            [],
            [spelling for name in self.values for spelling in self.renames.names(name)],
        )
        for count, (name, place) in enumerate(places.items()):
            close = get_close_matches(name, known, 1, cutoff=0.75) if count < MOST_HINTS else []
            about = filter(
                None,
                [
                    place.rpartition("/")[2],
                    *(msg("did you mean {similar}?", similar=similar) for similar in close),
                ],
            )
            listed.append(
                msg("{name} ({text})", name=name, text=text)
                if (text := join("; ", about))
                else name
            )
        reason = msg(
            "this firmware has no parameter {listed}. {remedy}",
            listed=join(", ", listed),
            remedy=remedy,
        ).strip()
        return FlightAborted(Cause.SETUP, Code.PARAM_MISSING, reason)

    def read(self, name: str) -> Task[float]:
        """A fresh value."""
        if not (spelling := self.spelling(name)):
            yield from self.require([name])
        else:
            yield from self._ask([spelling.name])
        return self.get(name)

    def write(self, asked: Mapping[str, float], *, insist: bool = True) -> Task[None]:
        """Set these at once, and wait until the vehicle reports each value as its own."""
        link = self.link
        yield from self.require(asked)
        wanted = self.native(asked)
        for _ in range(ATTEMPTS):
            if not (pending := self.differing(wanted)):
                return
            for name in pending:
                self.send(name, wanted[name])
            yield from link.until(lambda: not self.differing(wanted), ANSWER_SECONDS)
        if insist:
            self.insist(wanted)

    def send(self, name: str, value: float) -> None:
        """Under the firmware's own name, without waiting for its answer."""
        link, kind = self.link, self._kinds[name]
        if self.bytewise and kind != mav.MAV_PARAM_TYPE_REAL32:
            value = struct.unpack("<f", struct.pack("<I", round(value) % 2**32))[0]
        elif abs(value) > 3e38:
            return
        message = mav.MAVLink_param_set_message(*link.address, name.encode(), value, kind)
        link.send(message, harness=True)

    def differing(self, wanted: Mapping[str, float]) -> list[str]:
        return [name for name, value in wanted.items() if not same(self.values[name], value)]

    def insist(self, wanted: Mapping[str, float]) -> None:
        """Raises unless the vehicle has these values, which are under its own names."""
        if names := self.differing(wanted):
            listed = join(
                ", ",
                (
                    msg(
                        "{name} is {values:.9g}, not {wanted:.9g}",
                        name=name,
                        values=self.values[name],
                        wanted=wanted[name],
                    )
                    for name in names
                ),
            )
            raise FlightAborted(
                Cause.SETUP,
                Code.PARAM_NOT_SET,
                msg("parameters did not take: {listed}", listed=listed),
            )
