schema: 1
role: land
intent: Descend vertically, until the autopilot disarms on the ground.
requires: {autopilot: px4, vehicle: quadplane}
steps:
  - mode: LAND
  - wait: not armed
    timeout: 90 + 2 * max(alt, 0)
