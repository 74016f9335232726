schema: 1
intent: A copter that loses GPS in a hover comes down upright.
requires: {vehicle: copter}
inputs: {height: 10}
params:
  ardupilot:
    FS_EKF_ACTION: {value: 1, why: land on an EKF failsafe}
steps:
  - takeoff: {alt: height}
  - hold: 5s
    expect:
      - {id: steady, always: abs(alt - height) < 1}
  - fault: gps_loss
    for: 35s
    expect:
      - {id: failsafe, eventually: mode == "land", within: 15s}
      - {id: comes-down, eventually: true.alt < 0.5}
    recovery:
      - {id: fix-returns, eventually: gps_fix >= 3, within: 10s}
  - wait: not armed
expect:
  - {id: upright, never: true.tilt > 30}
  - {id: soft-landing, metric: touchdown_speed < 1.5}
