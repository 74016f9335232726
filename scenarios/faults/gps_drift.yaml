schema: 1
intent: A copter follows a slow drift of its GPS, which no estimator can tell from motion.
requires: {autopilot: ardupilot, vehicle: copter}
steps:
  - takeoff: 15
  - hold: 3s
  - fault: gps_drift
    north: 0.3
    for: 30s
    expect:
      - {id: goes-the-other-way, metric: -12 < last(true.north) < -6}
      - {id: believes-it-stays, always: home_distance < 1.5}
  - hold: 20s
  - land
