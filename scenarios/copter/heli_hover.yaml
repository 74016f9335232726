schema: 1
intent: A helicopter runs its rotor up, flies out and back, and lands.
requires: {autopilot: ardupilot, vehicle: copter, capabilities: helicopter}
model: heli
steps:
  - takeoff: 10
  - hold: 10s
    expect:
      - {id: holds-place, metric: hold_drift < 1.5}
      - {id: holds-height, metric: height_error < 1}
  - goto: {north: 30}
  - return
expect:
  - {id: within-lean-limit, never: tilt > 35}
  - {id: lands-at-home, metric: landing_offset < 2}
  - {id: soft-landing, metric: touchdown_speed < 1.0}
