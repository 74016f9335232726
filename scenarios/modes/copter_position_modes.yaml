schema: 1
intent: POSHOLD and BRAKE stop a copter, ZIGZAG holds it, and SMART_RTL takes it home the way it came.
requires: {autopilot: ardupilot, vehicle: copter}
steps:
  - takeoff: 15
  - goto: {north: 40, east: 0}
  - mode: POSHOLD
  - sticks: {roll: 0.4}
    for: 5s
    expect:
      - {id: poshold-moves, eventually: true.east_speed > 2}
  - release: 10s
    expect:
      - {id: poshold-stops, eventually: true.groundspeed < 0.3}
  - mode: ZIGZAG
  - sticks: {roll: 0.5}
    for: 4s
    expect:
      - {id: zigzag-moves, eventually: true.east_speed > 2}
  - mode: BRAKE
  - hold: 4s
    expect:
      - {id: brake-stops-against-the-stick, eventually: true.groundspeed < 0.3}
  - release
  - mode: SMART_RTL
  - wait: not armed
    expect:
      - {id: retraces-the-corner, eventually: "hypot(true.north - 40, true.east) < 8"}
expect:
  - {id: lands-at-home, metric: landing_offset < 2}
