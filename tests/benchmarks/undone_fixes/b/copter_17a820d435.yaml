# A copter flies to a circle's edge first if it is far from the edge, not if it is far from the centre.
requires: {autopilot: ardupilot, vehicle: copter}
steps:
  - {mission: [{takeoff: 5}, {loiter: {turns: 1, radius: 20, north: 1}}], wait: false}
  - wait: waypoint >= 2
  - hold: 12s
