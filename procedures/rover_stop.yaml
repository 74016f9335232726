schema: 1
role: land
intent: Stop where the rover is, and disarm.
requires: {autopilot: ardupilot, vehicle: rover}
steps:
  - mode: LOITER
  - wait: groundspeed < 0.2
    timeout: 60s
  - mode: HOLD
  - disarm
