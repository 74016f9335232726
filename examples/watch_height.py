"""Print the height once a second."""

import os

from pymavlink import mavutil

link = mavutil.mavlink_connection(os.environ["FLIGHTDECK_MAVLINK"], source_system=254)
last = None
while True:
    # The cockpit answers whoever has spoken to it. Heartbeats do not reach the vehicle.
    link.mav.heartbeat_send(
        mavutil.mavlink.MAV_TYPE_GCS, mavutil.mavlink.MAV_AUTOPILOT_INVALID, 0, 0, 0
    )
    position = link.recv_match(type="GLOBAL_POSITION_INT", blocking=True, timeout=1)
    if position and (second := position.time_boot_ms // 1000) != last:
        last = second
        print(f"{second:5d} s  {position.relative_alt / 1000:7.2f} m")
