schema: 1
intent: A copter whose barometers stop for a while keeps its height.
requires: {autopilot: ardupilot, vehicle: copter}
steps:
  - takeoff: 20
  - hold: 3s
  - fault: baro_failure
    for: 15s
    expect:
      - {id: keeps-height, always: abs(true.alt - 20) < 3}
    recovery:
      - {id: height-is-right, eventually: abs(alt - true.alt) < 1, within: 10s}
  - land
expect:
  - {id: soft-landing, metric: touchdown_speed < 1.0}
