# The error of a visual position is the square root of its summed variances.
requires: {autopilot: ardupilot, vehicle: copter}
params: {VISO_TYPE: 1, EK3_SRC2_POSXY: 6, EK3_SRC2_POSZ: 1, EK3_SRC2_YAW: 1}
preconditions: {prearm: false}
steps:
  - send:
      message: VISION_POSITION_ESTIMATE
      fields: {usec: clock * 1000000, x: sin(clock * 57), covariance: [9, 0, 0, 0, 0, 0, 9, 0, 0, 0, 0, 9, 0, 0, 0, 0, 0, 0, 0, 0, 0]}
    background: true
  - {command: SET_EKF_SOURCE_SET, params: [2]}
  - hold: 10s
