schema: 1
intent: Arm in GUIDED, ready for a `goto`.
requires: {autopilot: ardupilot, vehicle: rover}
steps:
  - mode: GUIDED
  - arm
