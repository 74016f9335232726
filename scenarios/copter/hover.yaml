schema: 1
intent: A copter takes off, holds its height and place, and lands gently where it started.
requires: {vehicle: copter}
inputs: {height: 10}
steps:
  - takeoff: {alt: height}
  - id: hover
    hold: 10s
    expect:
      - {id: holds-height, always: abs(alt - height) < 1}
      - {id: holds-place, always: true.home_distance < 1.5}
  - land
expect:
  - {id: upright, never: tilt > 20}
  - {id: soft-landing, metric: touchdown_speed < 1.0}
  - {id: lands-at-home, metric: landing_offset < 2}
