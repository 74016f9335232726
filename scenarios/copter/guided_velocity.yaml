schema: 1
intent: A copter follows velocity setpoints, and stands still when they are zero.
requires: {autopilot: ardupilot, vehicle: copter}
inputs: {height: 10, speed: 4}
steps:
  - takeoff: {alt: height}
  - id: north
    velocity: {north: speed}
    for: 10s
    expect:
      - {id: reaches-speed, eventually: abs(true.north_speed - speed) < 0.3, within: 6s}
      - {id: keeps-height, always: abs(alt - height) < 1}
      - {id: tracks-north, metric: velocity_error < 0.4}
  - id: climbing-east
    velocity: {east: speed, up: 1}
    for: 10s
    expect:
      - {id: tracks-climbing, metric: velocity_error < 0.4}
  - {velocity: {}, for: 6s}
  - hold: 5s
    expect:
      - {id: stands-still, always: true.groundspeed < 0.3 and abs(true.climb) < 0.3}
  - land
expect:
  - {id: within-lean-limit, never: tilt > 35}
