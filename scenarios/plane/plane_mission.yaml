schema: 1
intent: A plane flies a mission from takeoff to landing, at the speed and heights that it sets.
requires: {vehicle: plane}
steps:
  - mission:
      - takeoff: 40
      - waypoint: {north: 600, east: 0, alt: 70}
      - speed: 18
      - waypoint: {east: 400}
      - waypoint: {north: -900, alt: 50}
      - waypoint: {east: 0, alt: 45}
      - waypoint: {north: -450, alt: 30}
      - land: {north: 0}
    expect:
      - {id: every-waypoint, metric: waypoints >= 5}
      - {id: climbs-to-plan, eventually: true.alt > 67}
      - {id: slows-down, never: waypoint == 5 and true.north < 200 and abs(airspeed - 18) > 2}
      - {id: on-the-long-leg, never: waypoint == 5 and true.north < 200 and abs(true.east - 400) > 10}
expect:
  - {id: no-stall, metric: stall_margin > 0}
  - {id: soft-landing, metric: touchdown_speed < 1.5}
  - {id: lands-near-home, metric: landing_offset < 100}
