schema: 1
intent: A PX4 plane circles in LOITER, obeys the sticks in its piloted modes, comes home and lands.
requires: {autopilot: px4, vehicle: plane}
steps:
  - takeoff: 60
  - hold: 20s
  - id: circling
    hold: 40s
    expect:
      - {id: radius, metric: abs(loiter_radius - param("NAV_LOITER_RAD")) < 15}
      - {id: level, always: abs(true.alt - 60) < 8}
  - mode: POSCTL
  - hold: 8s
  - hold: 10s
    expect:
      - {id: flies-straight, always: abs(true.roll) < 10}
  - mode: ALTCTL
  - sticks: {roll: 0.6}
    for: 10s
    expect:
      - {id: banks, eventually: true.roll > 15}
      - {id: keeps-height, always: abs(true.alt - 60) < 10}
  - release: 3s
  - mode: STABILIZED
  - sticks: {roll: -0.5}
    for: 3s
    expect:
      - {id: banks-left, eventually: true.roll < -10}
  - release: 3s
    expect:
      - {id: levels, eventually: abs(true.roll) < 5}
  - return
  - land
expect:
  - {id: no-stall, metric: stall_margin > 0}
  - {id: soft-landing, metric: touchdown_speed < 1.5}
