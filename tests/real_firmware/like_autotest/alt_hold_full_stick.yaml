# The same behaviour as autotest's Copter.ModeAltHold.
schema: 1
intent: ALT_HOLD keeps its height at rest and at full stick.
requires: {autopilot: ardupilot, vehicle: copter}
steps:
  - mode: ALT_HOLD
  - arm
  - sticks: {throttle: 0.4}
  - wait: alt > 9
  - release
  - {wait: 9 < alt < 11, steady: 5s, timeout: 6s}
  - sticks: {roll: -1, pitch: -1}
  - {wait: 9 < alt < 11, steady: 5s, timeout: 6s}
  - release
  - return
