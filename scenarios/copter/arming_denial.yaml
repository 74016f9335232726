schema: 1
intent: Without a position a copter refuses to arm in a mode that needs one.
requires: {autopilot: ardupilot, vehicle: copter}
preconditions: {position: false}
params:
  SIM_GPS1_ENABLE: {value: 0, why: no position can ever come}
steps:
  - hold: 30s              # past the start-up refusals, which would hide this one
  - mode: LOITER
  - {arm: {}, refused: Bad fix}
expect:
  - {id: never-arms, never: armed}
