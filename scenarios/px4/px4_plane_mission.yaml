schema: 1
intent: A PX4 plane flies a mission from the runway back to it.
requires: {autopilot: px4, vehicle: plane}
steps:
  - mission:
      - takeoff: 30
      - waypoint: {north: 500, east: 0, alt: 50}
      - waypoint: {east: 300}
      - waypoint: {north: -600, alt: 35}
      - waypoint: {east: 0, alt: 30}
      - waypoint: {north: -400, alt: 28}
      - land: {north: 0}
    expect:
      - {id: every-waypoint, metric: waypoints >= 5}
      - {id: climbs-to-plan, eventually: true.alt > 47}
      - {id: on-the-long-leg, never: abs(true.north) < 200 and true.east > 100 and abs(true.east - 300) > 10}
expect:
  - {id: no-stall, metric: stall_margin > 0}
  - {id: soft-landing, metric: touchdown_speed < 1.5}
  - {id: lands-near-home, metric: landing_offset < 100}
