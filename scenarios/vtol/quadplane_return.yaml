schema: 1
intent: From far away on its wing, a QuadPlane returns and lands vertically at home.
requires: {vehicle: quadplane}
steps:
  - takeoff: 30
  - transition: plane
  - wait: home_distance > 600
  - return:
    expect:
      - {id: keeps-height, never: true.home_distance > 50 and true.alt < 10}
expect:
  - {id: lands-at-home, metric: landing_offset < 3}
  - {id: soft-landing, metric: touchdown_speed < 1.0}
