# The pilot keeps the full climb rate while surface tracking moves the copter.
requires: {autopilot: ardupilot, vehicle: copter}
params: {RNGFND1_TYPE: 100, RNGFND1_MAX: 40}
steps:
  - takeoff: 10
  - mode: ALT_HOLD
  - hold: 2s
  - {fault: rangefinder_glitch, by: 1.5, background: true}
  - {sticks: {throttle: 1}, for: 4s}
