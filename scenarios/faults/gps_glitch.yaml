schema: 1
intent: A copter does not chase a short jump of its GPS position.
requires: {autopilot: ardupilot, vehicle: copter}
inputs: {jump: 40}
steps:
  - takeoff: 15
  - hold: 5s
  - fault: gps_glitch
    north: jump
    for: 4s
    expect:
      - {id: not-chased, always: true.home_distance < jump / 10}
    recovery:
      - {id: stays-put, always: true.home_distance < jump / 10, for: 15s}
  - hold: 15s
  - land
expect:
  - {id: upright, never: true.tilt > 20}
