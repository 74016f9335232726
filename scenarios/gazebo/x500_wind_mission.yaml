schema: 1
intent: PX4's X500 flies a QGroundControl mission in a wind that the world's state proves, and lands.
requires: {autopilot: px4, vehicle: copter}
model: gz-x500
inputs: {wind: 5}
steps:
  - {fault: wind, speed: wind, from: 270, background: true}
  - mission: triangle.plan
    expect:
      - {id: every-waypoint, metric: waypoints >= 3}
      - {id: on-track, metric: cross_track < 3}
      - {id: leans-into-it, eventually: true.alt > 5 and true.groundspeed < 0.5 and true.tilt > 4}
  - wait: not armed
  - hold: 2s
expect:
  - {id: landed-by-its-log, metric: logged_ground_time > 2}
  - {id: soft-landing, metric: touchdown_speed < 1.0}
  - {id: lands-at-home, metric: landing_offset < 2}
