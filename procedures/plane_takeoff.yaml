schema: 1
role: takeoff
intent: Take off from the runway in TAKEOFF mode, then circle at the height.
requires: {autopilot: ardupilot, vehicle: plane, capabilities: takeoff_mode}
inputs: {height: 50}
params:
  TKOFF_ALT: {value: height, why: the takeoff mode climbs to it}
steps:
  - mode: TAKEOFF
  - arm
  - wait: abs(alt - height) < 2 and abs(climb) < 1
    timeout: 60 + height
  - mode: LOITER
