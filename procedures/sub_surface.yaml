schema: 1
role: land
intent: Rise to the surface, and disarm.
requires: {autopilot: ardupilot, vehicle: sub}
steps:
  # At the surface the firmware leaves this mode at once.
  - {mode: SURFACE, when: alt < -0.5}
  - wait: alt > -0.5
    timeout: 60 + 4 * abs(alt)
  - disarm
