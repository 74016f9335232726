schema: 1
intent: A copter keeps to its track with a wind across it.
requires: {autopilot: ardupilot, vehicle: copter}
inputs: {wind: 7}
steps:
  - {fault: wind, speed: wind, from: 270, start: alt > 15, for: 70s, background: true}
  - mission:
      - takeoff: 20
      - speed: 5
      - waypoint: {north: 20, east: 0}
      - waypoint: {north: 150, for: 2s}
      - waypoint: {north: 0}
      - land
    expect:
      - {id: on-track, metric: cross_track < 2}
      - {id: every-waypoint, metric: waypoints >= 3}
expect:
  - {id: lands-at-home, metric: landing_offset < 2}
