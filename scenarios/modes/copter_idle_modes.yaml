schema: 1
intent: With nothing to follow and no attitude sent, FOLLOW and GUIDED_NOGPS keep a copter in the air.
requires: {autopilot: ardupilot, vehicle: copter}
params:
  FOLL_ENABLE: {value: 1, why: FOLLOW is refused without it}
steps:
  - takeoff: 10
  - mode: FOLLOW
  - hold: 5s
    expect:
      - {id: follow-waits, always: true.home_distance < 1.5 and abs(true.alt - 10) < 1}
  - mode: GUIDED_NOGPS
  - hold: 5s
    expect:
      - {id: nogps-stays-level, always: true.tilt < 3 and abs(true.alt - 10) < 1}
  - land
