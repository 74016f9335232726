schema: 1
intent: An octocopter that loses a motor stays upright and in place, and lands.
requires: {autopilot: ardupilot, vehicle: copter, capabilities: redundant_motors}
model: octa
steps:
  - takeoff: 15
  - hold: 3s
  - fault: motor_failure
    motor: 1
    background: true
    expect:
      - {id: stays-up, always: true.alt > 13, for: 15s}
      - {id: stays-in-place, always: true.home_distance < 3}
  - hold: 16s
  - land
expect:
  - {id: upright, never: true.tilt > 25}
  - {id: soft-landing, metric: touchdown_speed < 1.0}
