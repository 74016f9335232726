schema: 1
role: return
intent: Fly home, and circle it.
requires: {autopilot: px4, vehicle: plane}
steps:
  - mode: RTL
  - wait: home_distance < 1.5 * abs(param("RTL_LOITER_RAD"))
    timeout: 180 + home_distance / 5
