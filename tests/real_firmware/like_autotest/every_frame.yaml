# The same behaviour as autotest's Copter.FlyEachFrame.
schema: 1
intent: Each frame lifts off without spinning, and stays level while it yaws.
requires: {autopilot: ardupilot, vehicle: copter}
matrix:
  model:
    [quad, X, hexa, octa, +, bfx, djix, cwx, hexax, hexa-cwx, hexa-dji, octa-cwx, octa-quad-cwx, octa-quad,
     octa-quad-cor, octa-quad-cw-cor, octa-dji, deca, deca-cwx, tri, y6, dodeca-hexa, Callisto, freestyle,
     singlecopter, coaxcopter]
steps:
  - takeoff: 10
    expect: [{id: no-spin, always: ATTITUDE.yawspeed < 0.349}]
  - mode: ALT_HOLD
  - hold: 1s
  - repeat: 5
    steps:
      - {sticks: {yaw: 1}, for: 0.5s, expect: [&level {always: roll < 2 and pitch < 2}]}
      - {hold: 5s, expect: [*level]}
  - return
