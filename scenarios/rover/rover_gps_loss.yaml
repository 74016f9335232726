schema: 1
intent: A rover that loses GPS in a mission stops.
requires: {vehicle: rover}
params:
  FS_EKF_ACTION: {value: 1, why: hold on an EKF failsafe}
steps:
  - mission: [{waypoint: {north: 600, east: 0}}]
    wait: false
  - wait: home_distance > 30
  - fault: gps_loss
    for: 40s
    expect:
      - {id: holds, eventually: mode == "HOLD", within: 25s}
      - {id: stops, eventually: true.groundspeed < 0.1}
