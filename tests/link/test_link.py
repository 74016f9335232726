import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flightdeck.engine.errors import FlightAborted, Refused
from flightdeck.engine.link.commands import long_command, require
from flightdeck.engine.link.dialect import enum_name, mav
from flightdeck.engine.link.frames import Splitter
from flightdeck.engine.link.link import Link
from flightdeck.engine.link.parameters import Parameters
from flightdeck.engine.link.terrain import TerrainServer
from flightdeck.engine.link.uplink import Impairment, Uplink
from flightdeck.engine.vehicles.families import FAMILIES

VEHICLE = mav.MAVLink(None, 1, 1)
HEARTBEAT = VEHICLE.heartbeat_encode(2, 3, 0, 0, 3)


def frames(*messages, sender=VEHICLE):
    return b"".join(bytes(each.pack(sender)) for each in messages)


def round_at(seconds, *messages):
    attitude = VEHICLE.attitude_encode(round(seconds * 1000), 0.5, 0, 0, 0, 0, 0)
    return frames(HEARTBEAT, attitude, *messages, VEHICLE.extended_sys_state_encode(0, 1))


def connected():
    link = Link(lambda at, frame: None, lambda event: None)
    list(link.feed(Splitter().feed(round_at(1.1))))
    return link


def drive(link, task, answer, listen=lambda: None):
    """Run a task against a vehicle that answers each message of ours with `answer`."""
    for tick in range(12, 1000):
        try:
            next(task)
        except StopIteration as end:
            return end.value
        replies = [each for sent in Splitter().feed(link.take_outbox()) for each in answer(sent)]
        for _ in link.feed(Splitter().feed(round_at(tick / 10, *replies))):
            listen()
    raise AssertionError("the task never ended")


@given(st.lists(st.integers(1, 80), min_size=1))
def test_ticks_do_not_depend_on_how_the_bytes_were_chunked(sizes):
    data = b"".join(round_at(n / 10) + b"console text\n" for n in range(12, 18))
    link, splitter, times = connected(), Splitter(), []
    for size in [*sizes, len(data)]:
        times += [link.now for _ in link.feed(splitter.feed(data[:size]))]
        data = data[size:]
    assert times == [1.2, 1.3, 1.4, 1.5, 1.6, 1.7]


def test_a_frame_with_a_wrong_checksum_is_dropped():
    damaged = bytearray(frames(HEARTBEAT))
    damaged[12] ^= 1
    assert [each.name for each in Splitter().feed(bytes(damaged) + frames(HEARTBEAT))] == [
        "HEARTBEAT"
    ]


def test_other_systems_and_components_are_not_the_vehicle():
    link = connected()
    others = [
        frames(VEHICLE.attitude_encode(99_000, 3, 0, 0, 0, 0, 0), sender=mav.MAVLink(None, *who))
        for who in ((2, 1), (1, 154))
    ]
    list(
        link.feed(
            Splitter().feed(
                round_at(1.2) + b"".join(others) + frames(VEHICLE.extended_sys_state_encode(0, 1))
            )
        )
    )
    assert (link.now, link.latest["ATTITUDE"]["roll"]) == (1.2, 0.5)


def test_a_command_is_repeated_until_its_own_ack_comes():
    link, attempts = connected(), []

    def answer(sent):
        attempts.append(sent["confirmation"])
        return [VEHICLE.command_ack_encode(sent["command"] if len(attempts) == 3 else 1, 0)]

    drive(link, require(link, long_command(link, "NAV_LAND")), answer)
    assert attempts == [0, 1, 2]


def test_silence_is_no_acceptance():
    link = connected()
    with pytest.raises(FlightAborted, match="no answer"):
        drive(link, require(link, long_command(link, "NAV_LAND")), lambda sent: [])


def test_a_refusal_carries_the_autopilots_words():
    link = connected()
    replies = [
        VEHICLE.command_ack_encode(400, 4),
        VEHICLE.statustext_encode(2, b"Arm: Throttle too high"),
    ]
    with pytest.raises(Refused, match=r"FAILED.*Throttle too high"):
        drive(
            link, require(link, long_command(link, "COMPONENT_ARM_DISARM", 1)), lambda sent: replies
        )


def hear(link, params, message):
    for _ in link.feed(Splitter().feed(round_at(1.15, message))):
        params.listen()


def test_hidden_parameters_are_found_and_many_missing_ones_cost_no_waiting():
    link = connected()
    params = Parameters(link, bytewise=False, renames=FAMILIES["copter"].renames)
    hear(link, params, VEHICLE.param_value_encode(b"SEEN", 1, 9, 1, 0))
    has = {"SEEN": 1, "RNGFND1_MAX": 7, "ANSWERED_BY_NAN": float("nan")}

    def answer(sent):
        name = sent.text("param_id")
        return (
            [VEHICLE.param_value_encode(name.encode(), has[name], 9, 1, 65535)]
            if name in has
            else []
        )

    absent = ["ANSWERED_BY_NAN", *(f"NONE_{n}" for n in range(40))]
    assert drive(link, params.look_up([*absent, "RNGFND1_MAX_CM"]), answer, params.listen) == absent
    assert (params.get("RNGFND1_MAX_CM"), link.now < 2) == (700, True)


def test_heartbeats_keep_the_clock_going_when_a_stream_from_before_the_link_stops():
    link = Link(lambda at, frame: None, lambda event: None)
    early = frames(VEHICLE.attitude_encode(4000, 0, 0, 0, 0, 0, 0), HEARTBEAT)
    list(link.feed(Splitter().feed(frames(HEARTBEAT) + early + frames(*[HEARTBEAT] * 5))))
    assert link.now == 9


def test_a_result_that_is_newer_than_the_dialect_is_its_number():
    end = max(mav.enums["MAV_RESULT"])
    assert [enum_name("MAV_RESULT", n) for n in (4, end, 99)] == ["FAILED", str(end), "99"]


def test_each_block_that_the_vehicle_asks_for_is_flat_at_homes_height():
    link = connected()
    terrain = TerrainServer(link)
    terrain.serve(599.6, 10)
    link.take_outbox()
    request = VEHICLE.terrain_request_encode(465000000, 75000000, 100, 1 << 55 | 0b101)
    list(link.feed(Splitter().feed(round_at(1.2, request))))
    terrain.answer()
    sent = Splitter().feed(link.take_outbox())
    assert [(m["gridbit"], m["lat"], m["data[0]"], m["data[15]"]) for m in sent] == [
        (block, 465000000, 600, 600) for block in (0, 2, 55)
    ]


def test_px4_integers_travel_as_their_bytes():
    link, wire = connected(), []
    params = Parameters(link, bytewise=True, renames=FAMILIES["px4"].renames)
    hear(link, params, VEHICLE.param_value_encode(b"COUNT", 0, 6, 1, 0))

    def answer(sent):
        wire.append(sent.payload[:4] if sent.name == "PARAM_SET" else bytes(4))
        return [VEHICLE.param_value_encode(b"COUNT", struct.unpack("<f", wire[-1])[0], 6, 1, 0)]

    drive(link, params.write({"COUNT": 7}), answer, params.listen)
    assert (wire[-1], params.values["COUNT"]) == (struct.pack("<i", 7), 7)


def test_a_parameter_that_does_not_take_is_listed():
    link = connected()
    params = Parameters(link, bytewise=False, renames=FAMILIES["copter"].renames)
    hear(link, params, VEHICLE.param_value_encode(b"STUCK", 1, 9, 1, 0))
    with pytest.raises(FlightAborted, match="STUCK is 1, not 2"):
        drive(
            link,
            params.write({"STUCK": 2}),
            lambda sent: [VEHICLE.param_value_encode(b"STUCK", 1, 9, 1, 0)],
            params.listen,
        )


def test_a_degraded_link_loses_its_share_and_delays_the_rest():
    uplink = Uplink()
    uplink.impairments.append(Impairment(loss=0.25, delay=0.5))
    assert not any(uplink.passes("HEARTBEAT", bytes([n]), 0) for n in range(100))
    assert (len(uplink.due(0.4)), len(uplink.due(0.5))) == (0, 75)


def test_a_vehicle_whose_streams_end_is_asked_for_its_clock_and_time_rises_through_a_reboot():
    link = connected()
    list(link.feed(Splitter().feed(round_at(60))))
    assert not list(link.feed(Splitter().feed(frames(*[HEARTBEAT] * 3))))
    (asked,) = Splitter().feed(link.take_outbox())
    assert (asked["command"], asked["param1"]) == (mav.MAV_CMD_REQUEST_MESSAGE, 30)
    answer = frames(VEHICLE.attitude_encode(3000, 0, 0, 0, 0, 0, 0), HEARTBEAT, HEARTBEAT)
    times = [link.now for _ in link.feed(Splitter().feed(answer + round_at(12)))]
    assert (link.booted_at, times[0], times[-1], sorted(times)) == (60, 63, 72, times)
