schema: 1
role: return
intent: Drive home, and stop there.
requires: {autopilot: ardupilot, vehicle: rover}
steps:
  - mode: RTL
  - wait: home_distance < param("WP_RADIUS") and groundspeed < 0.2
    timeout: 120 + 2 * home_distance
