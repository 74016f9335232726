schema: 1
intent: A copter that takes its height from GPS keeps it when its barometers stop.
requires: {autopilot: ardupilot, vehicle: copter}
params:
  EK3_SRC1_POSZ: {value: 3, why: "height from GPS; see baro_runaway for what happens without"}
steps:
  - takeoff: 20
  - hold: 3s
  - fault: baro_failure
    for: 20s
    expect:
      - {id: keeps-height, always: abs(true.alt - 20) < 3}
    recovery:
      - {id: height-is-right, eventually: abs(alt - true.alt) < 1, within: 10s}
  - land
expect:
  - {id: soft-landing, metric: touchdown_speed < 1.0}
