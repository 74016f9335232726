schema: 1
intent: A mission from a ground station's file is flown as it was planned.
requires: {vehicle: copter}
steps:
  - mission: triangle.waypoints
    expect:
      - {id: reaches-the-tip, eventually: "hypot(true.north - 80, true.east - 30) < 3"}
      - {id: every-waypoint, metric: waypoints >= 3}
expect:
  - {id: lands-at-home, metric: landing_offset < 2}
