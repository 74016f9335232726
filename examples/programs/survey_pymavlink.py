"""Take off, visit three corners of a square, and land. For ArduCopter and PX4, with pymavlink."""

import math
import os
import sys
import time

from pymavlink import mavutil

HEIGHT, SIDE, PATIENCE = 6.0, float(sys.argv[1]) if sys.argv[1:] else 10.0, 40
METRES_PER_DEGREE = 111_319.5
NAN, mavlink = math.nan, mavutil.mavlink

link = mavutil.mavlink_connection(os.environ["FLIGHTDECK_MAVLINK"], source_system=254)
is_px4 = link.wait_heartbeat().autopilot == mavlink.MAV_AUTOPILOT_PX4
vehicle = (link.target_system, 1)


def wait(what: str, name: str, is_it) -> object:
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        message = link.recv_match(type=[name, "GPS_RAW_INT"], blocking=True, timeout=1)
        if message and message.get_type() == "GPS_RAW_INT" and message.fix_type < 3:
            sys.exit(f"lost the GPS while waiting for {what}")
        if message and message.get_type() == name and is_it(message):
            return message
    sys.exit(f"gave up waiting for {what}")


def accepted(command: int) -> None:
    name = mavlink.enums["MAV_CMD"][command].name
    if wait(name, "COMMAND_ACK", lambda ack: ack.command == command).result:
        sys.exit(f"{name} was refused")


def order(command: int, *params: float) -> None:
    link.mav.command_long_send(*vehicle, command, 0, *[*params, *[0] * 7][:7])
    accepted(command)


def visit(north: float, east: float) -> None:
    shrink = math.cos(math.radians(start.lat / 1e7))
    lat = start.lat + round(north / METRES_PER_DEGREE * 1e7)
    lon = start.lon + round(east / METRES_PER_DEGREE / shrink * 1e7)
    link.mav.command_int_send(
        *vehicle, mavlink.MAV_FRAME_GLOBAL_INT, mavlink.MAV_CMD_DO_REPOSITION, 0, 0,
        -1, mavlink.MAV_DO_REPOSITION_FLAGS_CHANGE_MODE, 0, NAN, lat, lon, start.alt / 1000 + HEIGHT,
    )  # fmt: skip
    accepted(mavlink.MAV_CMD_DO_REPOSITION)
    near = 1e7 / METRES_PER_DEGREE
    wait("a corner", POSITION, lambda p: math.hypot(p.lat - lat, (p.lon - lon) * shrink) < near)
    print(f"reached {north:g} m north, {east:g} m east")


POSITION = "GLOBAL_POSITION_INT"
order(mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, mavlink.MAVLINK_MSG_ID_GLOBAL_POSITION_INT, 40_000)
start = wait("a position", POSITION, lambda p: p.lat)
if not is_px4:
    guided = 4
    order(mavlink.MAV_CMD_DO_SET_MODE, mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED, guided)
order(mavlink.MAV_CMD_COMPONENT_ARM_DISARM, 1)
# PX4 takes the height above the sea, and ArduCopter the height above home.
order(mavlink.MAV_CMD_NAV_TAKEOFF, 0, 0, 0, NAN, NAN, NAN, HEIGHT + is_px4 * start.alt / 1000)
wait("the takeoff", POSITION, lambda p: p.alt - start.alt > (HEIGHT - 1) * 1000)
print("airborne")
for corner in ((SIDE, 0), (SIDE, SIDE), (0, 0)):
    visit(*corner)
order(mavlink.MAV_CMD_NAV_LAND, 0, 0, 0, NAN, NAN, NAN, NAN)
wait(
    "the landing", "HEARTBEAT", lambda beat: not beat.base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED
)
print("landed")
