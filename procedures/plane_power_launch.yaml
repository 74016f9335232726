schema: 1
intent: Launch in FBWA on the throttle stick, for a plane that stands on its tail, then circle at the height.
requires: {autopilot: ardupilot, vehicle: plane}
inputs: {height: 50}
steps:
  - mode: FBWA
  - arm
  - sticks: {throttle: 0.8, pitch: 0.6}
  - wait: alt > height - 5
    timeout: 60 + height
  - mode: LOITER
  - release
  - wait: abs(climb) < 1
    timeout: 30s
