schema: 1
intent: A QuadPlane follows the stick in each hovering mode, twitches in QAUTOTUNE, and comes down in LOITER_ALT_QLAND.
requires: {autopilot: ardupilot, vehicle: quadplane}
steps:
  - takeoff: 60
  - mode: QSTABILIZE
  - {sticks: {roll: 0.4}, for: 2s, expect: [{id: qstabilize-leans, eventually: true.roll > 6}]}
  - mode: QHOVER
  - {release: 5s, expect: [{id: qhover-levels, eventually: true.tilt < 3 and abs(true.climb) < 0.3}]}
  - mode: QACRO
  - {sticks: {roll: -0.1}, for: 1s, expect: [{id: qacro-rolls, eventually: ATTITUDE.rollspeed < -0.1}]}
  - mode: QLOITER
  - {release: 12s, expect: [{id: qloiter-stops, eventually: true.groundspeed < 0.5}]}
  - mode: QAUTOTUNE
  - {hold: 15s, expect: [{id: qautotune-twitches, eventually: abs(ATTITUDE.rollspeed) > 0.4}]}
  - transition: plane
  - mode: LOITER_ALT_QLAND
  - wait: not armed
    timeout: 300s
    expect:
      - {id: ends-in-qland, eventually: mode == "QLAND"}
expect:
  - {id: soft-landing, metric: touchdown_speed < 1.0}
