schema: 1
intent: A rover obeys its sticks in the manual modes, stops in HOLD, and steers itself in the others.
requires: {vehicle: rover}
steps:
  - mode: MANUAL
  - arm
  - sticks: {throttle: 0.3, for: 6s}
    expect:
      - {id: drives, eventually: true.groundspeed > 2}
  - mode: ACRO
  - sticks: {throttle: 0.2, roll: 0.3, for: 6s}
    expect:
      - {id: turns, eventually: true.rate > 15}
  - mode: STEERING
  - sticks: {throttle: 0.3, for: 8s}
    expect:
      - {id: holds-a-speed, eventually: true.groundspeed > 2}
  - mode: HOLD
  - hold: 8s
    expect:
      - {id: stops, eventually: true.groundspeed < 0.1}
  - mode: GUIDED
  - goto: {north: 40, east: 40}
  - mode: LOITER
  - hold: 10s
    expect:
      - {id: stays, metric: hold_drift < 2}
  - mode: CIRCLE
  - hold: 30s
    expect:
      - {id: circles, eventually: true.groundspeed > 1 and true.rate > 5}
  - mode: SMART_RTL
  - wait: home_distance < 3 and groundspeed < 0.2
    timeout: 240s
  - land
expect:
  - {id: ends-at-home, metric: final_offset < 3}
