schema: 1
intent: A plane rolls with the stick in each of the pilot's modes, and FBWA levels it again.
requires: {autopilot: ardupilot, vehicle: plane}
steps:
  - takeoff: 120
  - mode: FBWA
  - release: 4s
  - mode: MANUAL
  - {sticks: {roll: 0.3}, for: 1s, expect: [{id: manual-rolls, eventually: ATTITUDE.rollspeed > 0.2}]}
  - mode: STABILIZE
  - {release: 4s, expect: [{id: stabilize-levels, eventually: abs(true.roll) < 5}]}
  - mode: ACRO
  - {sticks: {roll: -0.2}, for: 1s, expect: [{id: acro-rolls, eventually: ATTITUDE.rollspeed < -0.2}]}
  - mode: TRAINING
  - sticks: {roll: 0.5}
    for: 4s
    expect:  # the surfaces are manual up to the limit, so it swings past before it is caught
      - {id: training-limits-the-bank, always: true.roll < param("ROLL_LIMIT_DEG") + 10, tolerate: 0.5s}
  - mode: AUTOTUNE
  - {sticks: {roll: -0.8}, for: 3s, expect: [{id: autotune-banks, eventually: true.roll < -20}]}
  - mode: FBWA
  - {release: 4s, expect: [{id: levels-again, eventually: abs(true.roll) < 5}]}
  - mode: FBWB
  - {hold: 5s, expect: [{id: fbwb-flies-level, eventually: abs(true.climb) < 0.5}]}
  - mode: CIRCLE
  - {hold: 8s, expect: [{id: circle-banks, eventually: true.roll > 10}]}
expect:
  - {id: stays-high, never: airborne and mode != "TAKEOFF" and true.alt < 40}
