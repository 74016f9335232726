schema: 1
intent: In each mode that leaves the throttle or the rates to the pilot, a copter follows the stick, and LOITER recovers it.
requires: {autopilot: ardupilot, vehicle: copter}
steps:
  - takeoff: 40
  - mode: STABILIZE
  - sticks: {roll: 0.4}
    for: 2s
    expect:
      - {id: stabilize-leans, eventually: true.roll > 8}
  - release: 2s
    expect:
      - {id: stabilize-levels, eventually: true.tilt < 2}
  - mode: ACRO
  - sticks: {pitch: 0.2}
    for: 1s
    expect:
      - {id: acro-pitches-at-a-rate, eventually: ATTITUDE.pitchspeed > 0.1}
  - release
  - mode: ALT_HOLD
  - sticks: {pitch: -0.4}
    for: 3s
    expect:
      - {id: alt-hold-leans, eventually: true.pitch < -8}
  - release: 3s
    expect:
      - {id: alt-hold-keeps-height, always: abs(true.climb) < 1}
  - mode: DRIFT
  - sticks: {roll: 0.4}
    for: 3s
    expect:
      - {id: drift-turns, eventually: ATTITUDE.yawspeed > 0.2}
  - release
  - mode: LOITER
  - hold: 10s
    expect:
      - {id: recovers, eventually: true.groundspeed < 0.3}
  - return
