schema: 1
intent: A hovering copter whose compasses are disturbed stays upright and in place.
requires: {vehicle: copter}
steps:
  - takeoff: 15
  - hold: 3s
  - fault: compass_interference
    by: 300
    for: 15s
    expect:
      - {id: stays-in-place, always: true.home_distance < 3}
  - land
expect:
  - {id: upright, never: true.tilt > 25}
  - {id: soft-landing, metric: touchdown_speed < 1.0}
