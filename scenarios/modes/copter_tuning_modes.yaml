schema: 1
intent: SYSTEMID shakes a copter in roll, and AUTOTUNE twitches it, with the copter staying upright.
requires: {autopilot: ardupilot, vehicle: copter}
params:
  SID_AXIS: {value: 1, why: sweep the roll angle}
  SID_T_FADE_IN: {value: 2, why: reach the full sweep soon}
steps:
  - takeoff: 30
  - mode: LOITER
  - hold: 2s
  - mode: AUTOTUNE
  - hold: 20s
    expect:
      - {id: autotune-twitches, eventually: abs(ATTITUDE.rollspeed) > 0.5}
      - {id: autotune-keeps-height, always: abs(true.alt - 30) < 3}
  - mode: LOITER
  - hold: 4s
  - mode: STABILIZE  # a sweep of the attitude starts only from a mode with manual throttle
  - mode: SYSTEMID
  - hold: 8s
    expect:
      - {id: sweeps-right, eventually: true.roll > 5}
      - {id: sweeps-left, eventually: true.roll < -5}
  - return
expect:
  - {id: upright, never: tilt > 50}
