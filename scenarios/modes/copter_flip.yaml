schema: 1
intent: In FLIP a copter rolls right round, and goes back to the mode that it came from.
requires: {autopilot: ardupilot, vehicle: copter}
steps:
  - takeoff: 30
  - mode: ALT_HOLD
  - mode: FLIP
    expect:
      - {id: turns-over, eventually: true.tilt > 150, within: 2s}
      - {id: comes-back, eventually: mode == "ALT_HOLD" and true.tilt < 10, within: 5s}
  - hold: 5s
    expect:
      - {id: keeps-most-height, always: true.alt > 20}
  - return
