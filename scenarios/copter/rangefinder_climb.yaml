schema: 1
intent: A downward rangefinder agrees with the true height, up to its range.
requires: {autopilot: ardupilot, vehicle: copter, capabilities: rangefinder}
record: [DISTANCE_SENSOR]
params:
  RNGFND1_TYPE: {value: 100, why: the simulated sensor}
  RNGFND1_MAX: 40
  SIM_TERRAIN: {value: 0, why: flat ground}
steps:
  - takeoff: 5
  - goto: {alt: 30}
    expect:
      - {id: agrees, always: abs(DISTANCE_SENSOR.current_distance / 100 - true.alt) < 0.5}
  - land
