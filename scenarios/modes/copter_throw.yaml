schema: 1
intent: A copter that is thrown in THROW starts its motors in the air, and holds its place.
requires: {autopilot: ardupilot, vehicle: copter}
params:
  THROW_NEXTMODE: {value: 5, why: go on to LOITER}
  SIM_SHOVE_Z: {value: -30, why: "the throw's acceleration, upwards"}
steps:
  - mode: THROW
  - arm
  - hold: 2s
    expect:
      - {id: waits-for-the-throw, always: true.alt < 0.3}
  - set_param: {SIM_SHOVE_TIME: 500}
  - wait: mode == "LOITER"
    timeout: 20s
  - hold: 5s
    expect:
      - {id: stays-up, always: true.alt > 2}
  - land
