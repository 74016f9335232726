schema: 1
role: land
intent: Descend vertically, until the autopilot disarms on the ground.
requires: {autopilot: ardupilot, vehicle: [quadplane, tailsitter]}
steps:
  - mode: QLAND
  - wait: not armed
    timeout: 90 + 2 * max(alt, 0)
