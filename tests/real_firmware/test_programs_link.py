"""The link that a program gets on real firmware, MAVLink and ROS 2."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import finding, fly, write

import flightdeck
from flightdeck.engine.folders import bundled
from flightdeck.engine.simulators.fibers.library import marks_of

pytestmark = pytest.mark.firmware
TIMES_ITS_LINK = """
import time
from pymavlink import mavutil
link = mavutil.mavlink_connection("udpin:127.0.0.1:14550", source_component=190)
link.wait_heartbeat()
def ask(command, *params):
    link.mav.command_long_send(1, 1, command, 0, *[*params, *[0] * 7][:7])
    return link.recv_match(type="COMMAND_ACK", condition=f"COMMAND_ACK.command=={command}", blocking=True).result
time.sleep(3)
while link.recv_match():
    pass
print(ask(511, 30, 20000), ask(511, 184, 20000))
ask(511, 24, -1), time.sleep(0.5)
while link.recv_match():
    pass
link.mav.command_long_send(1, 1, 512, 0, 24, 0, 0, 0, 0, 0, 0)
print(sum(bool(link.recv_match(type="GPS_RAW_INT", blocking=True, timeout=1)) for _ in range(3)))
lags = [-link.recv_match(type="ATTITUDE", blocking=True).time_boot_ms + time.monotonic() * 1000 for _ in range(200)]
print(round(max(lags[100:]) - min(lags[100:])))
trips = []
for number in range(1, 60):
    time.sleep(0.0137)
    began = time.monotonic()
    link.mav.timesync_send(0, number)
    link.recv_match(type="TIMESYNC", condition=f"TIMESYNC.ts1=={number}", blocking=True)
    trips.append(time.monotonic() - began)
print(round(max(trips) * 1000))
"""
LISTENS = """
import sys, rclpy
from px4_msgs.msg import {kind} as Kind
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data as sensor
rclpy.init()
node = Node("ear", parameter_overrides=[Parameter("use_sim_time", value=True)])
def hear(message):
    now = node.get_clock().now().nanoseconds / 1e9
    print("in step" if abs(now - message.timestamp / 1e6) < 0.05 else "apart")
node.create_subscription(Kind, "/fmu/out/{topic}", hear, {qos})
rclpy.spin(node)
"""


@pytest.mark.parametrize("name", ["copter", "px4"])
def test_the_link_is_prompt_and_the_firmware_answers_for_itself(real, name):
    result = fly(
        json.dumps({"steps": [{"program": ["{python}", "-c", TIMES_ITS_LINK]}]}), real(name)
    )
    assert result.passed, result.reason
    text = Path(result.path, "programs/program-1.log").read_text()
    granted, unknown, requested, jitter, round_trip = map(int, text.split())
    assert (granted, unknown != 0, requested) == (0, True, 1)
    assert jitter <= 10
    assert round_trip <= 20
    assert flightdeck.replay(result).identical


def test_a_program_flies_two_vehicles_alike_each_time_and_replays(real):
    Path("both.py").write_text(
        """
import os, time
from pymavlink import mavutil
link = mavutil.mavlink_connection(os.environ["FLIGHTDECK_MAVLINK"])
for command, *params in ([176, 1, 4], [400, 1], [22, 0, 0, 0, 0, 0, 0, 5]):
    for system in (1, 2):
        link.mav.command_long_send(system, 1, command, 0, *[*params, *[0] * 7][:7])
        time.sleep(0.333)
high = set()
while len(high) < 2:
    position = link.recv_match(type="GLOBAL_POSITION_INT", blocking=True)
    high |= {position.get_srcSystem()} if position.relative_alt > 4500 else set()
"""
    )
    scenario = """
        vehicles:
          one: {steps: [{program: ["{python}", both.py]}]}
          two: {north: 20, steps: [{wait: alt > 4}]}
        expect: [{eventually: one.true.alt > 4 and two.true.alt > 4}]
    """
    first, second = (fly(scenario, real("copter")) for _ in range(2))
    assert (first.verdict, first.repeats, first.digest) == ("pass", True, second.digest), (
        first.reason
    )
    assert flightdeck.replay(first).identical


def test_the_fixture_boots_once_and_a_failed_assertion_names_the_run(real):
    tests = """
        def test_one(vehicle):
            vehicle.do({"program": ["sleep", "30"]})
        def test_two(vehicle):
            vehicle.do({"program": ["sleep", "30"]})
            assert vehicle.armed
    """
    words = ["-m", "pytest", write(tests, "test_mine.py"), "--flightdeck-firmware", real("copter")]
    said = subprocess.run(
        [sys.executable, *words], capture_output=True, text=True, check=False
    ).stdout
    one, two = map(flightdeck.load_run, ("test_one", "test_two"))
    assert ("forked" in two.link_reason, two.digest, two.path in said) == (True, one.digest, True)


@pytest.fixture
def px4_with_ros(real):
    firmware = real("px4")
    has_ros = not subprocess.run(
        ["python3", "-c", "import rclpy, px4_msgs"], check=False
    ).returncode
    if not (has_ros and shutil.which("MicroXRCEAgent")):
        pytest.skip("PATH lacks MicroXRCEAgent, or its python3 lacks rclpy or px4_msgs")
    if not any("xrce" in marks_of(binary) for binary in Path(firmware).glob("build/*/bin/px4")):
        pytest.skip("this PX4 has no DDS client")
    return firmware


def test_the_example_node_flies_and_replays_with_its_topics(px4_with_ros):
    programs = Path(shutil.copytree(bundled("examples") / "programs", "programs"))
    result = flightdeck.run(programs / "ros2_offboard.yaml", firmware=px4_with_ros)
    assert (result.verdict, result.repeats) == ("pass", True), result.reason
    shutil.rmtree(programs)
    again = flightdeck.replay(result, firmware=px4_with_ros)
    assert (again.identical, again.again.criteria) == (True, result.criteria)


def test_a_topic_that_is_cut_brings_the_failsafe_and_shows_in_its_age(px4_with_ros):
    shutil.copy(bundled("examples") / "programs/offboard_ros2.py", ".")
    result = fly(
        """
        steps:
          - {program: [python3, offboard_ros2.py, "100"], ros2: true, ready: reached}
          - {fault: program_topic_loss, topic: /fmu/in/offboard_control_mode, for: 4s}
        expect:
          - {id: leaves, eventually: true.alt > 3 and mode != "OFFBOARD"}
          - {id: steady, never: ros.offboard_control_mode.position == 1 and ros.offboard_control_mode.age > 2}
          - {id: height, always: "ros.trajectory_setpoint.position[2] < -4"}
        """,
        px4_with_ros,
    )
    outcomes = [finding(result, name).outcome for name in ("leaves", "steady", "height")]
    assert (outcomes, result.faults[0].activated) == (["passed", "failed", "passed"], True), (
        result.reason
    )


@pytest.mark.parametrize(
    ("kind", "topic", "qos", "said"),
    [
        ("SensorCombined", "sensor_combined", "sensor", ""),
        ("SensorCombined", "sensor_combined", "10", "Give it reliability BEST_EFFORT"),
        ("VehicleOdometry", "sensor_combined", "sensor", "for a px4_msgs/VehicleOdometry"),
        ("VehicleStatus", "vehicle_status_v99", "sensor", "which this firmware calls"),
    ],
)
def test_a_node_gets_the_clock_or_is_told_why_it_gets_nothing(px4_with_ros, kind, topic, qos, said):
    Path("ear.py").write_text(LISTENS.format(kind=kind, topic=topic, qos=qos))
    result = fly(
        """
        steps:
          - {program: [python3, ear.py], ros2: true, background: true}
          - {hold: 2s, expect: [{eventually: printed("in step")}, {never: printed("apart")}]}
        """,
        px4_with_ros,
    )
    assert (result.code, said in result.reason) == ("topic_mismatch" if said else None, True), (
        result.reason
    )
