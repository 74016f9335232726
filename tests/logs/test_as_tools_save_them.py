import struct
from pathlib import Path

import pytest

from flightdeck import InputError
from flightdeck.engine.geo import DEFAULT_HOME
from flightdeck.engine.link.dialect import mav
from flightdeck.engine.link.frames import Splitter
from flightdeck.engine.link.link import Link
from flightdeck.engine.logs.reading import read_log
from flightdeck.engine.logs.tlog import Tlog, stamped
from flightdeck.engine.vehicles.kinds import KINDS
from flightdeck.engine.vehicles.px4.vehicle import Px4Vehicle

VEHICLE, STATION = mav.MAVLink(None, 1, 1), mav.MAVLink(None, 1, 190)


def packed(*messages, by=VEHICLE):
    return [bytes(each.pack(by)) for each in messages]


def rounds(seconds, kind=2, mode=5):
    beat = VEHICLE.heartbeat_encode(kind, 3, 81, mode, 4)
    return [
        packed(beat, VEHICLE.attitude_encode(n * 200, 0, 0, 0, 0, 0, 0))
        for n in range(seconds * 5 + 1)
    ]


def opened(groups, speed=1.0, stamps=True):
    parts = (
        stamped(n / 5 / speed, each) if stamps else b"".join(each) for n, each in enumerate(groups)
    )
    Path("log").write_bytes(b"".join(parts))
    return read_log(Path("log"))


def said(*texts):
    return packed(*(VEHICLE.statustext_encode(6, *each) for each in texts))


def test_parameters_that_mavproxy_fetched_by_ftp_count():
    log = opened(
        [packed(STATION.param_value_encode(b"Q_ENABLE", 1, 9, 1, 0), by=STATION), *rounds(3, 1)]
    )
    assert (log.params, log.identity.vehicle) == ({"Q_ENABLE": 1}, "quadplane")


@pytest.mark.parametrize(
    ("kind", "number", "vehicle", "mode"),
    [
        (12, 19, "sub", "MANUAL"),
        (11, 4, "rover", "HOLD"),
        (7, 2, "blimp", "VELOCITY"),
        (2, 99, "copter", "MODE_99"),
    ],
)
def test_each_vehicle_has_its_own_modes(kind, number, vehicle, mode):
    log = opened(rounds(3, kind, number))
    assert (log.identity.vehicle, log.modes[0][1]) == (vehicle, mode)


def test_a_log_without_stamps_is_timed_by_the_vehicle_or_refused():
    log = opened(rounds(20), stamps=False)
    assert (log.span.end, log.lost_bytes) == (pytest.approx(20), 0)
    with pytest.raises(InputError, match="without time stamps"):
        opened([each[:1] for each in rounds(20)], stamps=False)


def test_a_fast_simulation_with_a_reboot_has_the_vehicles_time_and_no_false_version():
    log = opened([said([b"ArduPilot Ready"]), *rounds(60), *rounds(40)], speed=25)
    assert (log.span.end, log.identity.version) == (pytest.approx(100), "")
    assert "restarted 1 time" in " ".join(log.notes)


def test_split_texts_are_joined_even_through_a_character():
    text = ("x" * 49 + "é and the rest").encode()
    texts = said([text[:50], 7, 0], [b"between"], [b"between"], [text[50:], 7, 1])
    assert [each.text for each in opened([texts, *rounds(3)]).said] == [
        text.decode(),
        "between",
        "between",
    ]


def test_a_dataflash_text_is_joined_by_its_id():
    fmt, msg = struct.Struct("<2sBBB4s16s64s"), struct.Struct("<2sBQBB64s")
    records = [
        fmt.pack(b"\xa3\x95", 128, 128, 89, b"FMT", b"BBnNZ", b"Type,Length,Name,Format,Columns"),
        fmt.pack(b"\xa3\x95", 128, 1, msg.size, b"MSG", b"QBBZ", b"TimeUS,ID,Seq,Message"),
        *(
            msg.pack(b"\xa3\x95", 1, 1000, *each)
            for each in [(4, 0, b"a" * 64), (5, 0, b"c"), (4, 1, b"b")]
        ),
    ]
    Path("log").write_bytes(b"".join(records))
    assert [each.text for each in read_log(Path("log")).said] == ["a" * 64 + "b", "c"]


def test_a_ulogs_events_are_among_its_texts(samples):
    texts = [each.text for each in read_log(samples / "ulog/px4-1.15dev-sitl-events.ulg").said]
    assert sum(each.startswith("Takeoff detected") for each in texts) == 1
    assert any(each.startswith("Armed by") for each in texts)


def test_px4s_height_stays_level_when_it_moves_its_home():
    recorded, live = [], []
    link = Link(lambda at, frames: recorded.append(stamped(at, frames)), lambda event: None)
    vehicle = Px4Vehicle(link, DEFAULT_HOME, KINDS["px4 copter"])
    for tick, (armed, amsl, relative) in enumerate(
        [(0, 584, 0), (1, 584, 0), (1, 594, 10), (1, 594, 11.5)]
    ):
        frames = packed(
            VEHICLE.heartbeat_encode(2, 12, 128 * armed, 0, 4),
            VEHICLE.global_position_int_encode(
                2000 + tick * 100, 0, 0, amsl * 1000, int(relative * 1000), 0, 0, 0, 0
            ),
            VEHICLE.extended_sys_state_encode(0, 1),
        )
        for _ in link.feed(Splitter().feed(b"".join(frames))):
            vehicle.listen()
        live.append(vehicle.value("alt"))
    assert live == Tlog(b"".join(recorded), DEFAULT_HOME).series("alt").v.tolist() == [0, 0, 10, 10]
