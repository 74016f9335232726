"""Send a flying ArduCopter 5 m higher, and print its answer."""

import os
import sys

from pymavlink import mavutil

mavlink = mavutil.mavlink
link = mavutil.mavlink_connection(os.environ["FLIGHTDECK_MAVLINK"], source_system=254)
link.mav.heartbeat_send(mavlink.MAV_TYPE_GCS, mavlink.MAV_AUTOPILOT_INVALID, 0, 0, 0)
here = link.recv_match(type="GLOBAL_POSITION_INT", blocking=True, timeout=5)
if not here:
    sys.exit("No telemetry. Is a flight under way, and not paused?")

height = here.relative_alt / 1000 + 5
link.mav.command_int_send(
    here.get_srcSystem(), here.get_srcComponent(), mavlink.MAV_FRAME_GLOBAL_RELATIVE_ALT,
    mavlink.MAV_CMD_DO_REPOSITION, 0, 0, -1, mavlink.MAV_DO_REPOSITION_FLAGS_CHANGE_MODE, 0,
    float("nan"), here.lat, here.lon, height,
)  # fmt: skip
answer = link.recv_match(type="COMMAND_ACK", blocking=True, timeout=5)
print(
    f"To {height:.1f} m:",
    mavlink.enums["MAV_RESULT"][answer.result].name if answer else "no answer",
)
