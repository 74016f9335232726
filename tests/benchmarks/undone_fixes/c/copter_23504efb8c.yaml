# EKF3 no longer assumes that a copter without a position stands still while it takes off.
requires: {autopilot: ardupilot, vehicle: copter}
preconditions: {position: false}
params: {GPS1_TYPE: 0}
steps: [{mode: ALT_HOLD}, arm, {sticks: {throttle: 0.8}, for: 6s}]
