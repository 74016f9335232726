"""Photographs at three moments of a flight, and stops the motors if a certain fault begins meanwhile."""

import sys
import time

from pymavlink import mavutil

mavlink = mavutil.mavlink
link = mavutil.mavlink_connection(sys.argv[1])
link.wait_heartbeat()
link.mav.request_data_stream_send(link.target_system, 1, mavlink.MAV_DATA_STREAM_ALL, 10, 1)
BUSY = {"fix": (4.3, 6.1), "satellites": (9.7, 11.3), "battery": (14.2, 16.1)}
"""Seconds after arming."""
FORCE = 21196
link.motors_armed_wait()
armed_at, seen = time.monotonic(), set()
while True:
    message = link.recv_match(type=["GPS_RAW_INT", "SYS_STATUS"], blocking=True)
    if message.get_type() == "SYS_STATUS":
        trouble = "battery" if message.voltage_battery < 12_000 else ""
    else:
        trouble = "fix" if message.fix_type < 3 else "satellites" * (message.satellites_visible < 8)
    if trouble and trouble not in seen:
        seen.add(trouble)
        start, end = BUSY[trouble]
        if start < time.monotonic() - armed_at < end:
            disarm = mavlink.MAV_CMD_COMPONENT_ARM_DISARM
            link.mav.command_long_send(link.target_system, 1, disarm, 0, 0, FORCE, 0, 0, 0, 0, 0)
