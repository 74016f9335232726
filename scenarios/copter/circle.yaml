schema: 1
intent: In CIRCLE a copter flies a whole, level circle of the radius that its parameters ask for.
requires: {autopilot: ardupilot, vehicle: copter}
inputs: {height: 10, radius: 10}
params:
  CIRCLE_RADIUS: {value: radius * 100, why: the circle under test in centimetres}
  CIRCLE_RATE: {value: 20, why: one turn in 18 s}
steps:
  - takeoff: {alt: height}
  - yaw: 0                 # the circle's centre is one radius ahead
  - hold: 2s
  - mode: CIRCLE
  - id: circle
    hold: 30s
    expect:
      - {id: on-the-circle, always: "abs(hypot(true.north - radius, true.east) - radius) < 1.5"}
      - {id: level, always: abs(alt - height) < 1}
      - {id: far-side, eventually: true.north > 1.8 * radius}
      - {id: east-side, eventually: true.east > 0.8 * radius}
      - {id: west-side, eventually: true.east < -0.8 * radius}
  - land
expect:
  - {id: within-lean-limit, never: tilt > 30}
