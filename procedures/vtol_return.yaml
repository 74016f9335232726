schema: 1
role: return
intent: Fly home, and land there vertically.
requires: {autopilot: ardupilot, vehicle: [quadplane, tailsitter]}
steps:
  - mode: QRTL
  - wait: not armed
    timeout: 180 + 2 * max(alt, 0) + home_distance / 3
  - {id: at-home, wait: home_distance < 15, timeout: 1s}
