schema: 1
intent: A submarine obeys its sticks, holds its depth and its place, circles, and surfaces.
requires: {vehicle: sub}
steps:
  - mode: MANUAL
  - arm
  - sticks: {throttle: -0.5, for: 8s}
    expect:
      - {id: dives, eventually: true.alt < -2}
  - mode: STABILIZE
  - sticks: {yaw: 0.3, for: 4s}
    expect:
      - {id: turns, eventually: true.rate > 10}
      - {id: level, always: true.tilt < 10}
  - mode: ALT_HOLD
  - hold: 8s
  - sticks: {pitch: -0.5}
  - hold: 10s
    expect:
      - {id: goes-ahead, eventually: true.groundspeed > 0.3}
      - {id: holds-depth, metric: height_error < 0.5}
  - release
  - mode: POSHOLD
  - hold: 10s
  - hold: 15s
    expect:
      - {id: holds-place, metric: hold_drift < 0.5}
  - mode: CIRCLE
  - hold: 20s
    expect:
      - {id: circles, eventually: true.groundspeed > 0.2}
  - return
expect:
  - {id: ends-at-home, metric: final_offset < 2}
