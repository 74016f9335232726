schema: 1
intent: A copter whose compasses stop keeps its heading on its gyros, and flies home.
requires: {autopilot: ardupilot, vehicle: copter}
steps:
  - takeoff: 15
  - goto: {north: 40}
  - fault: compass_failure
    background: true
    expect:
      - {id: knows-its-heading, always: "angle_diff(yaw, true.yaw) < 15"}
  - hold: 10s
  - return
expect:
  - {id: lands-at-home, metric: landing_offset < 2}
