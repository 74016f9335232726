schema: 1
intent: A copter flies a mission of straight legs from takeoff to landing.
requires: {vehicle: copter}
inputs: {height: 15, side: 60}
steps:
  - mission:
      - takeoff: height
      - speed: 5
      - waypoint: {north: side, east: 0}
      - waypoint: {east: side, for: 3s}
      - waypoint: {north: 0}
      - waypoint: {east: 0}
      - land
    expect:
      - {id: far-corner, eventually: "hypot(true.north - side, true.east - side) < 2"}
      - {id: every-waypoint, metric: waypoints >= 4}
      - {id: on-track, metric: cross_track < 5}
      - {id: keeps-speed-limit, never: true.groundspeed > 6.5}
expect:
  - {id: lands-at-home, metric: landing_offset < 2}
  - {id: soft-landing, metric: touchdown_speed < 1.0}
