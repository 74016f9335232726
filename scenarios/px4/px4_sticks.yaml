schema: 1
intent: In POSCTL a PX4 copter follows the sticks, and stops when they are released.
requires: {autopilot: px4, vehicle: copter}
steps:
  - takeoff: 10
  - mode: POSCTL
  # PX4's expo makes half a stick a quarter of the way, and SIH has much drag, so this is a full one.
  - id: forward
    sticks: {pitch: -1}
    for: 6s
    expect:
      - {id: gathers-speed, eventually: true.north_speed > 3}
      - {id: keeps-height, always: abs(alt - 10) < 1.5}
  - id: stop
    release: 10s
    expect:
      - {id: stops, eventually: groundspeed < 0.3}
      - {id: stops-short, metric: stop_distance < 20}
  - sticks: {throttle: 0.8}
    for: 4s
    expect:
      - {id: climbs, eventually: true.climb > 0.7}
  - release: 3s
  - land
expect:
  - {id: within-lean-limit, never: tilt > param("MPC_TILTMAX_AIR") + 2}
