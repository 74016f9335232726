schema: 1
intent: Splines, a turn, a delay, an orbit and a jump all act as the mission says.
requires: {autopilot: ardupilot, vehicle: copter}
steps:
  - mission:
      - takeoff: 15
      - yaw: 90
      - delay: 5s
      - spline: {north: 50, east: 20}
      - spline: {north: 20, east: 60, alt: 25}
      - waypoint: {north: 0, east: 20, alt: 15}
      - jump: {to: 4, repeat: 1}
      - loiter: {north: -30, east: 0, turns: 1, radius: 10}
      - return
    wait: false
  - wait: waypoint == 4
    expect:
      - {id: faces-east, eventually: "angle_diff(true.yaw, 90) < 5"}
  - wait: waypoint == 6
    expect:
      - {id: climbs-the-curve, eventually: true.alt > 23}
  - id: second-lap
    wait: waypoint == 4
    timeout: 60s
  - wait: waypoint == 9
    timeout: 180s
    expect:
      - {id: orbits, eventually: true.north < -38}
  - wait: not armed
expect:
  - {id: lands-at-home, metric: landing_offset < 2}
