schema: 1
role: return
intent: Fly home, and circle it.
requires: {autopilot: ardupilot, vehicle: plane}
steps:
  - mode: RTL
  - wait: home_distance < 1.5 * abs(param("WP_LOITER_RAD"))
    timeout: 120 + home_distance / 5
