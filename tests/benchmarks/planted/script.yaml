schema: 1
intent: A Lua guard stops the motors if one of three faults begins at a certain spot.
requires: {autopilot: ardupilot, vehicle: copter}
lua: [guard.lua]
steps:
  - mission:
      - takeoff: 8
      - speed: 6
      - waypoint: {north: 50, east: 0, alt: 8}
      - waypoint: {north: 50, east: 60, alt: 8}
      - land
