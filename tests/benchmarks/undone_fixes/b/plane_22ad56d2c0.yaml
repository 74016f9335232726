# A slew limit that was off until now starts from the last output, so that the throttle does not jump.
requires: {autopilot: ardupilot, vehicle: plane}
allow: [crash]
record: [SERVO_OUTPUT_RAW]
params: {THR_SLEWRATE: 0}
steps:
  - takeoff: 40
  - mode: FBWA
  - sticks: {throttle: -1}
  - hold: 2s
  - set_param: {THR_SLEWRATE: 10}
  - mode: LOITER
  - {hold: 2s, expect: [{always: SERVO_OUTPUT_RAW.servo3_raw < 1350}]}
