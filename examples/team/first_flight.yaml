# yaml-language-server: $schema=../scenario.schema.json
schema: 1
intent: Our copter flies to a point at its height, and lands there gently.
requires: {vehicle: copter}
inputs: {height: 10}
steps:
  - takeoff: {alt: height}
  - goto: {north: 20, east: 0}
    expect:
      - {id: keeps-height, always: abs(true.alt - height) < 1.5}
  - land
expect:
  - {id: upright, never: true.tilt > 35}
  - {id: soft-landing, metric: touchdown_speed < 1.0}
