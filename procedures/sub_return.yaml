schema: 1
role: return
intent: Go to home at the present depth, rise to the surface there, and disarm.
requires: {autopilot: ardupilot, vehicle: sub}
steps:
  - mode: GUIDED
  - goto: {north: 0, east: 0}
    timeout: 120 + 4 * home_distance
  - land
