# A gimbal's FPV lock also holds when the pilot steers it by rate.
requires: {autopilot: ardupilot, vehicle: copter}
record: [SERVO_OUTPUT_RAW]
params: {MNT1_TYPE: 1, MNT1_OPTIONS: 4, MNT1_RC_RATE: 30, SERVO7_FUNCTION: 7}
steps:
  - takeoff: 5
  - mode: ALT_HOLD
  - {sticks: {pitch: -0.7}, for: 3s, expect: [{metric: max(SERVO_OUTPUT_RAW.servo7_raw) - min(SERVO_OUTPUT_RAW.servo7_raw) < 20}]}
