# Arming is refused during an emergency stop, even if a switch is set up to arm and to stop.
requires: {autopilot: ardupilot, vehicle: copter}
params: {RC7_OPTION: 165}
steps:
  - {command: DO_AUX_FUNCTION, params: [31, 2]}
  - {command: COMPONENT_ARM_DISARM, params: [1], refused: FAILED}
