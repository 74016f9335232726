schema: 1
intent: In its position mode a copter follows the sticks, and stops when they are released.
requires: {autopilot: ardupilot, vehicle: copter}
inputs: {height: 10}
steps:
  - takeoff: {alt: height}
  - mode: position
  - id: forward
    sticks: {pitch: -0.5}
    for: 6s
    expect:
      - {id: gathers-speed, eventually: true.groundspeed > 2}
      - {id: noses-down, eventually: pitch < -3, within: 2s}
      - {id: keeps-height, always: abs(alt - height) < 1.5}
  - id: stop
    release: 10s
    expect:
      - {id: stops, eventually: true.groundspeed < 0.3}
      - {id: stops-short, metric: stop_distance < 20}
      - {id: does-not-rebound, metric: backtrack < 1.5}
  - id: climb
    sticks: {throttle: 0.6}
    for: 4s
    expect:
      - {id: climbs, eventually: true.climb > 0.7}
  - id: turn
    sticks: {yaw: 0.5}
    for: 3s
    expect:
      - {id: turns-right, eventually: ATTITUDE.yawspeed > 0.3}
  - release: 3s
  - land
expect:
  - {id: within-lean-limit, never: tilt > 35}
  - {id: soft-landing, metric: touchdown_speed < 1.0}
