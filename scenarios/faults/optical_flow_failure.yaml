schema: 1
intent: A copter that navigates by optical flow lands when the sensor stops.
requires: {autopilot: ardupilot, vehicle: copter}
params:
  {FLOW_TYPE: 10, SIM_FLOW_ENABLE: 1, RNGFND1_TYPE: 100, RNGFND1_MIN: 0, RNGFND1_MAX: 40,
   EK3_SRC1_POSXY: 0, EK3_SRC1_VELXY: 5, EK3_SRC1_VELZ: 0}
steps:
  - mode: LOITER
  - arm
  - sticks: {throttle: 0.5}
  - wait: alt > 7
  - release
  - hold: 5s
  - fault: optical_flow_failure
    expect:
      - {id: gives-up, eventually: mode == "LAND" and said("EKF Failsafe"), within: 20s}
  - wait: not armed
