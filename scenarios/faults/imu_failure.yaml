schema: 1
intent: A copter whose first IMU stops flies on by its second.
requires: {autopilot: ardupilot, vehicle: copter}
steps:
  - takeoff: 15
  - hold: 3s
  - fault: imu_failure
    for: 15s
    expect:
      - {id: stays, always: true.home_distance < 3 and abs(true.alt - 15) < 2}
  - land
