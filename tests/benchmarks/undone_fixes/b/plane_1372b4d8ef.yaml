# The flare's height demand is right when the rangefinder and the barometer disagree.
requires: {autopilot: ardupilot, vehicle: plane}
allow: [crash]
params: {RNGFND1_TYPE: 100, RNGFND1_MAX: 40, RNGFND_LANDING: 1}
steps:
  - {mission: [{takeoff: 20}, {waypoint: {north: 400, alt: 25}}, {land: {north: 800}}], wait: false}
  - wait: waypoint >= 2
  - {fault: baro_glitch, by: -4, background: true}
  - wait: said("Flare")
  - hold: 8s
