"""Opens a log of any format, told by its content."""

from __future__ import annotations

import re
from pathlib import Path

from flightdeck.engine.errors import InputError
from flightdeck.engine.files import to_text
from flightdeck.engine.geo import Home
from flightdeck.engine.logs.dataflash import BinaryDataflash, TextDataflash
from flightdeck.engine.logs.record_index import read_or_map
from flightdeck.engine.logs.recording import Recording
from flightdeck.engine.logs.tlog import Tlog
from flightdeck.engine.messages import msg

SNIFF = 1 << 16
WANTED = msg("Give a dataflash log (.bin or .log), a ULog (.ulg) or a telemetry log (.tlog).")


def read_log(path: Path, home: Home | None = None) -> Recording:
    """With a `home` it is the log of a flight of ours."""
    try:
        data = read_or_map(path) if home else path.read_bytes()
    except OSError as error:
        raise InputError(
            msg("cannot be read: {strerror}", strerror=error.strerror), WANTED, path
        ) from None
    head = data[:SNIFF]
    if not head.strip():
        raise InputError(msg("is empty"), WANTED, path)
    if head.startswith(b"version https://git-lfs"):
        raise InputError(
            msg("is a Git LFS pointer, not the log itself"), msg("Run `git lfs pull`."), path
        )
    if head.startswith(b"ULog"):
        from flightdeck.engine.logs.ulog import read_ulog

        return read_ulog(data, path, home)
    # A tlog can carry a dataflash log inside, but it starts with a time and a frame.
    is_tlog = head[:1] == b"\0" and head[8:9] in (b"\xfd", b"\xfe")
    has_records = not is_tlog and b"\xa3\x95\x80" in head
    if has_records and (binary := BinaryDataflash(data, home)).counts:
        return binary
    data = bytes(data)
    has_formats = not is_tlog and re.search(r"^FMT *,", to_text(head), re.MULTILINE)
    if has_formats and (text := TextDataflash(data, home)).counts:
        return text
    if not is_tlog and len(bare := Tlog(head, stamp=0)) >= 20 and len(bare) > 1.3 * len(Tlog(head)):
        if not (raw := Tlog(data, stamp=0)).span.end:
            problem = msg(
                "holds MAVLink without time stamps, and no message with the vehicle's clock"
            )
            raise InputError(problem, msg("Give the .tlog that was saved beside it."), path)
        return raw
    if len(Tlog(head)) >= (1 if is_tlog else 20) and len(tlog := Tlog(data)):
        return tlog
    raise InputError(msg("is not a flight log, or holds no readable record"), WANTED, path)
