schema: 1
intent: A target outside the fence is refused, and one inside it is flown.
requires: {autopilot: ardupilot, vehicle: copter}
params:
  FENCE_ENABLE: 1
  FENCE_TYPE: {value: 2, why: a circle around home}
  FENCE_RADIUS: 50
steps:
  - takeoff: 10
  - {id: outside, goto: {north: 200}, refused: DO_REPOSITION was refused}
  - hold: 5s
    expect:
      - {id: stays-put, always: true.home_distance < 1.5}
  - {id: inside, goto: {north: 20}}
  - land
