schema: 1
intent: A PX4 copter repositions, climbs, and turns to a heading.
requires: {autopilot: px4, vehicle: copter}
steps:
  - takeoff: 10
  - goto: {north: 30, east: -20, alt: 18}
    expect:
      - {id: no-overshoot, metric: overshoot < 2}
  - yaw: 135
  - hold: 5s
    expect:
      - {id: truly-there, always: "hypot(true.north - 30, true.east + 20, true.alt - 18) < 2"}
      - {id: truly-facing, always: "angle_diff(true.yaw, 135) < 10"}
  - land
