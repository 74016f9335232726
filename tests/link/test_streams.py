"""One link, on which flightdeck and programs each get the rates that they asked for."""

import json
import lzma
import struct

from fastcrc.crc16 import mcrf4xx
from helpers import Home

from flightdeck.engine.link.dialect import MESSAGE_IDS, mav
from flightdeck.engine.link.events import EventWording
from flightdeck.engine.link.frames import Splitter
from flightdeck.engine.link.link import Link
from flightdeck.engine.link.streams import Wishes, grant
from flightdeck.engine.logs.tlog import Tlog, stamped

VEHICLE = mav.MAVLink(None, 1, 1)


def messages(*encoded):
    frames = (each if isinstance(each, bytes) else each.pack(VEHICLE) for each in encoded)
    return Splitter().feed(b"".join(frames))


def linked(**rates):
    recorded = []
    link = Link(lambda at, frames: recorded.append(stamped(at, frames)), lambda event: None)
    link.rates = rates
    list(link.feed(messages(VEHICLE.heartbeat_encode(2, 3, 0, 0, 3))))
    return link, recorded


def a_round(link, end, count, *more):
    attitudes = [VEHICLE.attitude_encode(end - 20 * n, 0, 0, 0, 0, 0, 0) for n in range(count)]
    list(link.feed(messages(*attitudes[::-1], *more, VEHICLE.extended_sys_state_encode(0, 1))))


def asked(link):
    return [(int(e["param1"]), e["param2"]) for e in Splitter().feed(link.take_outbox())]


def wishing(**rates):
    wishes = Wishes({})
    for name, rate in rates.items():
        command = VEHICLE.command_long_encode(1, 1, 511, 0, MESSAGE_IDS[name], 1e6 / rate, *[0] * 5)
        wishes.take(messages(command)[0])
    return wishes


def test_a_faster_wish_raises_the_rate_for_the_program_alone_until_it_has_gone():
    link, _ = linked(ATTITUDE=10, EXTENDED_SYS_STATE=10)
    fast, slow = wishing(ATTITUDE=50, EXTENDED_SYS_STATE=50, VIBRATION=2), wishing(ATTITUDE=25)
    grant(link, [fast, slow])
    assert asked(link) == [(30, 20_000), (241, 500_000)]
    counts = [0, 0, 0]
    for end in range(2100, 3100, 100):
        a_round(link, end, 5)
        views = (link.fresh, fast.thinned(link.heard, link), slow.thinned(link.heard, link))
        for place, view in enumerate(views):
            counts[place] += sum(each.name == "ATTITUDE" for each in view)
    assert (counts, link.now) == ([10, 50, 25], 3.0)
    grant(link, [])
    assert asked(link) == [(30, 100_000), (241, -1)]


def test_a_message_that_is_recorded_faster_than_the_rounds_keeps_each_sample():
    link, recorded = linked(ATTITUDE=50)
    for end in (2000, 2100, 2200):
        a_round(link, end, 5)
    clock = Tlog(b"".join(recorded), Home(0, 0, 0)).series("clock").between(2.01, 3)
    assert (len(clock), clock.t.round(3).tolist()) == (10, clock.v.round(3).tolist())


def frame(number, payload, extra):
    head = bytes([len(payload), 0, 0, 0, 1, 1]) + number.to_bytes(3, "little") + payload
    return b"\xfd" + head + mcrf4xx(head + bytes([extra])).to_bytes(2, "little")


def test_an_event_of_px4_is_heard_as_its_text_once(tmp_path):
    event = {
        "name": "low",
        "message": "Battery at {1}%",
        "arguments": [{"name": "a", "type": "uint8_t"}],
    }
    component = {"namespace": "px4", "event_groups": {"default": {"events": {"7": event}}}}
    definitions = {"version": 2, "components": {"1": component}}
    (tmp_path / "e.xz").write_bytes(lzma.compress(json.dumps(definitions).encode()))
    link, _ = linked()
    link.wording = EventWording(tmp_path / "e.xz")

    def sent(id_, level, charge):
        return frame(410, struct.pack("<IIHBBB40s", id_, 0, 0, 0, 0, level, bytes([charge])), 160)

    known = 1 << 24 | 7
    a_round(link, 2000, 1, sent(known, 4, 12), sent(known, 4, 12), sent(known, 8, 9), sent(5, 4, 1))
    assert [(each.severity, each.text) for each in link.texts] == [(4, "Battery at 12%")]


def test_a_frame_of_another_dialect_can_be_passed_on_but_a_damaged_one_cannot():
    foreign, damaged = frame(54321, b"abc", 9), frame(0, bytes(9), 1)
    assert Splitter().feed(foreign + damaged) == []
    assert [each.frame for each in Splitter(keeps_unknown=True).feed(foreign + damaged)] == [
        foreign
    ]
