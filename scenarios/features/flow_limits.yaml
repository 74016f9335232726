# The same behaviour as autotest's Copter.OpticalFlowLimits.
schema: 1
intent: On optical flow alone, speed is limited by height, and height by the rangefinder's reach.
requires: {autopilot: ardupilot, vehicle: copter}
params:
  {SIM_FLOW_ENABLE: 1, FLOW_TYPE: 10, SIM_GPS1_ENABLE: 0, SIM_TERRAIN: 0,
   EK3_SRC1_POSXY: 0, EK3_SRC1_VELXY: 5, EK3_SRC1_VELZ: 0,
   RNGFND1_TYPE: 1, RNGFND1_MIN: 0, RNGFND1_MAX: 40, RNGFND1_SCALING: 12.12, RNGFND1_PIN: 0}
preconditions: {prearm: false, home: false}
steps:
  - mode: ALT_HOLD
  - arm
  - sticks: {throttle: 0.6}
  - wait: alt > 4
  - release
  - mode: LOITER
  - {sticks: {pitch: -1}, for: 30s}
  - {sticks: {pitch: -1, throttle: 0.8}, for: 30s}
expect:
  - {id: slow-when-low, always: groundspeed <= alt * 1.5 + 2}
  - {id: within-reach, always: alt < 35}
  - {id: moves, eventually: groundspeed > 5 and alt > 20}
