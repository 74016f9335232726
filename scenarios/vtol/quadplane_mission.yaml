schema: 1
intent: A QuadPlane flies a mission on its wing, between a vertical takeoff and landing.
requires: {vehicle: quadplane}
steps:
  - mission:
      - takeoff: 30
      - waypoint: {north: 600, east: 0, alt: 50}
      - waypoint: {east: 400}
      - waypoint: {north: 0, alt: 40}
      - land: {north: 0, east: 0}
    expect:
      - {id: every-waypoint, metric: waypoints >= 3}
      - {id: on-the-wing, never: waypoint == 3 and not cruising}
expect:
  - {id: no-stall, metric: stall_margin > 0}
  - {id: lands-at-home, metric: landing_offset < 3}
  - {id: soft-landing, metric: touchdown_speed < 1.0}
