schema: 1
role: takeoff
intent: Arm in PX4's takeoff mode, and climb until the height is held.
requires: {autopilot: px4, vehicle: copter}
inputs: {height: 10}
params:
  MIS_TAKEOFF_ALT: {value: height, why: the takeoff mode climbs to it}
steps:
  - mode: TAKEOFF
  - arm
  - wait: mode == "LOITER" and abs(alt - height) < 0.5 and abs(climb) < 0.2
    timeout: 40 + height
