schema: 1
intent: A copter flies a square from point to point, level and without overshooting the corners.
requires: {vehicle: copter}
inputs: {height: 10, side: 40}
steps:
  - takeoff: {alt: height}
  - id: north
    goto: {north: side, east: 0, alt: height}
    expect:
      - {id: north-on-line, always: abs(true.east) < 2}
      - {id: north-corner, metric: overshoot < 1.5}
  - id: east
    goto: {north: side, east: side, alt: height}
    expect:
      - {id: east-on-line, always: abs(true.north - side) < 2}
      - {id: east-level, always: abs(true.alt - height) < 1.5}
  - id: south
    goto: {north: 0, east: side, alt: height}
    expect:
      - {id: south-on-line, always: abs(true.east - side) < 2}
  - id: west
    goto: {north: 0, east: 0, alt: height}
    expect:
      - {id: west-on-line, always: abs(true.north) < 2}
  - land
expect:
  - {id: within-lean-limit, never: tilt > 35}
  - {id: soft-landing, metric: touchdown_speed < 1.0}
  - {id: lands-at-home, metric: landing_offset < 2}
