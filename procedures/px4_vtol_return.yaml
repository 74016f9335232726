schema: 1
role: return
intent: Fly home, and land there vertically.
requires: {autopilot: px4, vehicle: quadplane}
steps:
  - mode: RTL
  - wait: not armed
    timeout: 240 + 2 * max(alt, 0) + home_distance / 3
  - {id: at-home, wait: home_distance < 15, timeout: 1s}
