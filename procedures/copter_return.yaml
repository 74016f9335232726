schema: 1
role: return
intent: Fly home, and land there.
requires: {vehicle: copter}
steps:
  - mode: return
  - wait: not armed and not airborne
    timeout: 120 + 2 * max(alt, 0) + home_distance / 2
  - {id: at-home, wait: home_distance < 15, timeout: 1s}
