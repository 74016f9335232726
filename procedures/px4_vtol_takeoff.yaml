schema: 1
role: takeoff
intent: Arm in PX4's takeoff mode, climb vertically, and hover at the height.
requires: {autopilot: px4, vehicle: quadplane}
inputs: {height: 20}
params:
  MIS_TAKEOFF_ALT: {value: height, why: the takeoff mode climbs to it}
steps:
  - mode: TAKEOFF
  - arm
  - wait: mode == "LOITER" and abs(alt - height) < 1 and abs(climb) < 0.3
    timeout: 40 + height
