schema: 1
role: takeoff
intent: Take off from the runway in PX4's takeoff mode, then circle at the height.
requires: {autopilot: px4, vehicle: plane}
inputs: {height: 50}
params:
  MIS_TAKEOFF_ALT: {value: height, why: the takeoff mode climbs to it}
steps:
  - mode: TAKEOFF
  - arm
  - wait: mode == "LOITER" and abs(alt - height) < 3 and abs(climb) < 1
    timeout: 60 + height
