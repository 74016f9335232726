schema: 1
intent: With optical flow and a rangefinder, and no GPS, a copter holds its place.
requires: {autopilot: ardupilot, vehicle: copter, capabilities: [optical_flow, rangefinder]}
preconditions: {position: false}
params:
  GPS1_TYPE: {value: 0, why: there is no GPS}
  SIM_FLOW_ENABLE: 1
  FLOW_TYPE: {value: 10, why: the simulated sensor}
  RNGFND1_TYPE: {value: 100, why: the simulated sensor}
  RNGFND1_MAX: 40
  RNGFND1_MIN: 0
  SIM_TERRAIN: {value: 0, why: flat ground}
  EK3_SRC1_POSXY: 0
  EK3_SRC1_VELXY: {value: 5, why: velocity from optical flow}
  EK3_SRC1_VELZ: 0
steps:
  - set_origin
  - mode: LOITER
  - arm
  - sticks: {throttle: 0.5}
  - wait: true.alt > 4
    timeout: 20s
  - release: 4s
  - hold: 20s
    expect:
      - {id: holds-place, metric: hold_drift < 1}
      - {id: holds-height, metric: height_error < 0.5}
      - {id: no-failsafe, always: mode == "LOITER"}
  - land
expect:
  - {id: no-gps, always: gps_fix < 2}
