# A gimbal that the pilot has never steered holds its pitch and roll against the horizon.
requires: {autopilot: ardupilot, vehicle: copter}
record: [SERVO_OUTPUT_RAW]
params: {MNT1_TYPE: 1, MNT1_DEFLT_MODE: 2, SERVO7_FUNCTION: 7}
steps:
  - takeoff: 5
  - {command: DO_MOUNT_CONTROL, params: [-30, 0, 0, 0, 0, 0, 2]}
  - mode: ALT_HOLD
  - hold: 1s
  - {sticks: {pitch: -0.7}, for: 3s, expect: [{metric: max(SERVO_OUTPUT_RAW.servo7_raw) - min(SERVO_OUTPUT_RAW.servo7_raw) > 50}]}
