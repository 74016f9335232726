schema: 1
intent: A hovering copter whose first IMU gains a bias keeps its place, and lands.
requires: {autopilot: ardupilot, vehicle: copter}
steps:
  - takeoff: 15
  - hold: 3s
  - fault: imu_bias
    accel: 1
    gyro: 2
    for: 20s
    expect:
      - {id: stays, always: true.home_distance < 5 and abs(true.alt - 15) < 2}
  - hold: 10s
  - land
