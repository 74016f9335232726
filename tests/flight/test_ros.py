"""The pieces between PX4's DDS client and ROS 2 nodes, without either."""

import math
import socket
import struct
from pathlib import Path

import pytest
from helpers import fly, write

from flightdeck.engine.flight.peers.ros import definitions
from flightdeck.engine.flight.peers.ros.discovery import announced_in, mismatch
from flightdeck.engine.flight.peers.ros.topics import Topics
from flightdeck.engine.flight.peers.tape import Arrival
from flightdeck.engine.link.frames import Message
from flightdeck.engine.link.link import Link
from flightdeck.engine.link.uplink import Impairment
from flightdeck.engine.logs.topics import TopicLog

SETPOINT = """
    # uint8 not_a_field
    uint32 MESSAGE_VERSION = 0
    uint64 timestamp # microseconds
    float32[3] position
    float32[3] velocity
    float32[3] acceleration
    float32[3] jerk
    float32 yaw
    float32 yawspeed
"""


def announcement(topic, is_writer, kind="Wind", reliability=1, durability=0):
    def text(number, value):
        padded = value.encode().ljust(len(value) // 4 * 4 + 4, b"\0")
        return struct.pack("<HHI", number, len(padded) + 4, len(value) + 1) + padded

    told = text(5, f"rt{topic}") + text(7, f"px4_msgs::msg::dds_::{kind}_")
    told += struct.pack("<HHI8xHHIHH", 0x1A, 12, reliability, 0x1D, 4, durability, 1, 0)
    body = bytes(8) + bytes([0, 0, 3 if is_writer else 4, 0xC2]) + bytes(12) + told
    packet = (
        b"\x45" + bytes(27) + b"RTPS" + bytes(16) + struct.pack("<BBH", 0x15, 5, len(body)) + body
    )
    (found,) = announced_in(packet)
    return found


@pytest.mark.parametrize(
    ("topic", "options", "said"),
    [
        ("/fmu/out/wind_v1", {}, ""),
        ("/fmu/out/wind_v1", {"reliability": 2}, "BEST_EFFORT"),
        ("/fmu/out/wind_v1", {"durability": 1}, "VOLATILE"),
        ("/fmu/out/wind_v1", {"kind": "Gust"}, "for a px4_msgs/Gust"),
        ("/fmu/out/wind", {}, "calls /fmu/out/wind_v1"),
    ],
)
def test_a_subscription_that_cannot_meet_the_firmwares_topic_is_named(topic, options, said):
    own = announcement(topic, False, **options)
    why = mismatch(own, [announcement("/fmu/out/wind_v1", True), own])
    assert (said in why, bool(why)) == (True, bool(said))


def test_a_node_may_listen_under_both_names():
    ends = [announcement("/fmu/out/wind_v1", writes) for writes in (True, False)]
    old = announcement("/fmu/out/wind", False)
    assert not mismatch(old, [*ends, old])


def test_a_definition_gives_px4s_hash_and_a_padded_layout():
    write(SETPOINT, "TrajectorySetpoint.msg")
    write("uint64 timestamp\nbool on\nPart[2] parts", "Whole.msg")
    write("float64 size\nuint8 kind", "Part.msg")
    assert definitions.message_hash(Path(), "TrajectorySetpoint") == 4128550110  # as PX4 builds it
    fields, size = definitions.ulog_fields(Path(), "Whole")
    assert (fields.split(";")[2:4], size) == (["uint8_t[7] _padding9", "double parts_0_size"], 41)


def datagram(kind, payload):
    return b"\x81\1\0\0" + struct.pack("<BBH", kind, 1, len(payload)) + payload


def test_samples_are_passed_on_recorded_and_cut():
    write(SETPOINT, "TrajectorySetpoint.msg")
    fields, size = definitions.ulog_fields(Path(), "TrajectorySetpoint")
    recorded = []
    link = Link(lambda at, frames: recorded.extend(frames), lambda event: None)
    with (
        socket.socket(type=socket.SOCK_DGRAM) as door,
        socket.socket(type=socket.SOCK_DGRAM) as px4,
    ):
        door.bind(("127.0.0.1", 0))
        door.setblocking(False)
        topics = Topics(link, lambda: door, Path("ros2.ulg"))
        creation = datagram(1, b"\0\1\x80\x12\2\3\0\0rt/fmu/in/trajectory_setpoint\0")
        px4.sendto(creation, door.getsockname())
        assert topics.from_autopilot(0) == [creation]
        topics.take(Arrival("topic", f"/fmu/in/trajectory_setpoint {size} {fields}"), 0)
        for at in (1, 2, 3, 4):
            link.topic_cuts[:] = [Impairment(only=["trajectory_setpoint"])] * (at in (2, 3))
            sample = struct.pack("<Q14f", 0, 0, 0, -at, *[0] * 9, math.nan, math.nan)
            topics.take(Arrival("dds", datagram(9, b"\0\1\x80\x16" + sample).hex()), at)
        assert [px4.recv(200)[2] for _ in range(2)] == [0, 1]  # in sequence, though two are lost
        topics.close()
    assert [(Message.of(frame)["z"], Message.of(frame)["type_mask"]) for frame in recorded] == [
        (-1, 0b1101_1111_1000),
        (-4, 0b1101_1111_1000),
    ]
    log = TopicLog(Path("ros2.ulg"))
    assert log.series("ros.trajectory_setpoint.position[2]", 9).v.tolist() == [-1, -4]
    age = log.series("ros.trajectory_setpoint.age", 9)
    assert (age.between(0, 4).v.max(), age.v[-1]) == pytest.approx((3, 4.9), abs=0.01)


def test_ros2_is_refused_where_it_cannot_be_had():
    result = fly("steps: [{program: ['true'], ros2: true}]")
    assert (result.verdict, result.code) == ("error", "no_ros2")


def test_a_topic_that_no_node_used_proves_nothing():
    assert not fly("steps: [{hold: 2s}]\nexpect: [{never: ros.wind.age > 1}]").passed
    assert not fly("steps: [{hold: 2s}]\nexpect: [{never: ros.wind.speed > 1}]").passed
