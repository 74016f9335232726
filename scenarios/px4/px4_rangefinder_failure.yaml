schema: 1
intent: A PX4 copter whose rangefinder sticks keeps its height.
requires: {autopilot: px4, vehicle: copter}
steps:
  - takeoff: 15
  - hold: 3s
  - fault: rangefinder_failure
    reads: 2
    for: 15s
    expect:
      - {id: keeps-height, always: abs(true.alt - 15) < 2}
  - land
expect:
  - {id: soft-landing, metric: touchdown_speed < 1.0}
