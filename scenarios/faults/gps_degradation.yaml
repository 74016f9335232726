schema: 1
intent: With few satellites a copter goes on holding its place, and does not fail safe.
requires: {vehicle: copter}
steps:
  - takeoff: 10
  - hold: 3s
  - fault: gps_degradation
    satellites: 6
    for: 20s
    expect:
      - {id: holds-place, always: true.home_distance < 3}
      - {id: no-failsafe, always: mode == "hold"}
    recovery:
      - {id: satellites-return, eventually: satellites > 6, within: 5s}
  - land
