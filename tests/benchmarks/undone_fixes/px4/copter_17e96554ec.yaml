# A return along the mission begins at an item that has a place, and not at a gate.
requires: {autopilot: px4, vehicle: copter}
params: {RTL_TYPE: 2}
steps:
  - mission: [{takeoff: 5}, {command: {name: CONDITION_GATE, north: 50, alt: 5}}, {waypoint: {north: 60}}, {land: {east: 20}}]
    wait: false
  - wait: north > 20
  - mode: RTL
  - hold: 8s
