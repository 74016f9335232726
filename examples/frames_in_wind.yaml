schema: 1
intent: Each frame holds its place in each wind.
requires: {autopilot: ardupilot, vehicle: copter}
inputs: {wind: 5}
matrix:
  model: [quad, hexa, octa]
  wind: [0, 5, 10]
metrics:
  lean: {value: mean(true.tilt), unit: deg, over: still}
  effort: {value: mean(log.CTUN.ThO), over: still, better: lower}
steps:
  - takeoff: 10
  - {fault: wind, speed: wind, when: wind > 0}
  - {id: still, hold: 20s, expect: [{id: stays, always: true.home_distance < 3}]}
expect:
  - {id: has-reserve, metric: effort < 0.6}
