"""Takes out of a simulator's log what no real aircraft would have logged."""

import re

import numpy as np

from flightdeck.engine.logs.dataflash import BinaryDataflash

_OF_THE_SIMULATOR = re.compile(rb"SIM_|SIH_|SYS_FAIL|CA_FAILURE_MODE|.*(groundtruth|failure_inj)")
_TELLING = re.compile(rb"(?i)inject|\bsim\b|\bsih\b|sitl|simulat|CMD_INJECT|failure unit")
_INJECT_FAILURE = (420).to_bytes(4, "little")


def without_traces(data, keeps_rpm, share):
    """It ends after `share` of its length, as does the log of an aircraft that loses its power."""
    pieces = _of_ulog(data) if data.startswith(b"ULog") else _of_dataflash(data, keeps_rpm)
    return b"".join(pieces[: round(len(pieces) * share)])


def _of_dataflash(data, keeps_rpm):
    log = BinaryDataflash(data)
    dropped = [
        name
        for name in log.counts
        if name.startswith("SIM") or (name.startswith("ESC") and not keeps_rpm)
    ]
    places = [log.records(name).places for name in dropped]
    params, texts = log.records("PARM"), log.records("MSG")
    armed_at = log.spans_of("armed")[0].start
    # A stuck servo is simulated with parameters, which are set in flight.
    late = params.column("TimeUS") / 1e6 > armed_at
    names = params.column("Name")
    places.append(
        params.places[
            np.char.startswith(names, b"SIM_") | (late & np.char.startswith(names, b"SERVO"))
        ]
    )
    places.append(texts.places[[bool(_TELLING.search(text)) for text in texts.column("Message")]])
    starts = np.sort(np.concatenate([log.records(name).places for name in log.counts]))
    kept = ~np.isin(starts, np.concatenate(places))
    ends = np.append(starts[1:], len(data))
    return [
        data[start:end]
        for start, end in zip(starts[kept].tolist(), ends[kept].tolist(), strict=True)
    ]


def _of_ulog(data):
    pieces, position, topics, hidden = [data[:16]], 16, {}, set()
    while position + 3 < len(data):
        end = position + 3 + int.from_bytes(data[position : position + 2], "little")
        kind, body = data[position + 2 : position + 3], data[position + 3 : end]
        if kind == b"A":
            topics[body[1:3]] = body[3:]
            if _OF_THE_SIMULATOR.match(body[3:]):
                hidden.add(body[3:])
        topic = topics.get(body[:2], b"") if kind == b"D" else b""
        is_trace = (
            (kind == b"A" and body[3:] in hidden)
            or topic in hidden
            or (topic.startswith(b"vehicle_command") and _INJECT_FAILURE in body[10:])
            or (kind in b"PQ" and _OF_THE_SIMULATOR.match(body.partition(b" ")[2]))
            or (kind in b"LC" and _TELLING.search(body))
        )
        if not is_trace:
            pieces.append(data[position:end])
        position = end
    return pieces
