# A return's height is compared with the fence's ceiling in the ceiling's own frame.
requires: {autopilot: ardupilot, vehicle: copter}
allow: [failsafe]
params: {FENCE_TYPE: 1, RTL_ALT_M: 30, RTL_CONE_SLOPE: 0}
steps:
  - takeoff: 5
  - set_param: {FENCE_ALT_MAX_TP: 0, FENCE_ALT_MAX: 600, FENCE_ENABLE: 1}
  - goto: {north: 10}
  - mode: RTL
  - {hold: 15s, expect: [{eventually: home_distance < 3}]}
