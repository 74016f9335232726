schema: 1
intent: A hovering copter with a noisy gyro stays level.
requires: {autopilot: ardupilot, vehicle: copter}
steps:
  - takeoff: 15
  - hold: 3s
  - fault: imu_noise
    for: 15s
    expect:
      - {id: level, always: true.tilt < 5}
      - {id: stays, always: true.home_distance < 2 and abs(true.alt - 15) < 2}
  - land
