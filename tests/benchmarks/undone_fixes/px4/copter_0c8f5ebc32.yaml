# The gimbal is put to neutral a quarter of a second after a landing begins, not at once.
requires: {autopilot: px4, vehicle: copter}
record: [{SERVO_OUTPUT_RAW: 50}]
params: {MNT_MODE_IN: 4, MNT_MODE_OUT: 0, PWM_MAIN_FUNC6: 421}
steps:
  - takeoff: 10
  - {command: DO_GIMBAL_MANAGER_CONFIGURE, params: [255, 190, -1, -1]}
  - hold: 1s
  - {command: DO_GIMBAL_MANAGER_PITCHYAW, params: [-30, 0, nan, nan]}
  - hold: 2s
  - land
