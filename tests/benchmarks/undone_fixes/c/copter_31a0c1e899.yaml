# A waypoint at height zero above terrain that is unknown sets off the terrain failsafe.
requires: {autopilot: ardupilot, vehicle: copter}
allow: [failsafe]
steps:
  - mission: [{takeoff: 5}, {delay: 2}, {command: {name: NAV_WAYPOINT, north: 30, alt: 0, above: terrain}}]
    wait: false
  - set_param: {TERRAIN_ENABLE: 0}
  - {hold: 15s, expect: [{eventually: mode == "RTL"}]}
