schema: 1
role: land
intent: Descend where the copter is, until the autopilot disarms it on the ground.
requires: {vehicle: copter}
steps:
  - mode: land
  - wait: not armed and not airborne
    timeout: 60 + 2 * max(alt, 0)
