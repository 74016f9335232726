schema: 1
intent: A copter holds its place in a gusty wind.
requires: {autopilot: ardupilot, vehicle: copter}
inputs: {wind: 8, gusts: 1}
steps:
  - takeoff: 15
  - fault: wind
    speed: wind
    from: 270
    turbulence: gusts
    for: 30s
    expect:
      - {id: holds-place, always: true.home_distance < 2}
      - {id: holds-height, always: abs(true.alt - 15) < 2}
  - land
expect:
  - {id: lands-at-home, metric: landing_offset < 2}
