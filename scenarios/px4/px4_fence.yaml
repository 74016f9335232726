schema: 1
intent: A PX4 copter that is flown through its fence returns.
requires: {autopilot: px4, vehicle: copter}
params:
  GF_MAX_HOR_DIST: 40
  GF_ACTION: {value: 3, why: return on a breach}
  COM_FAIL_ACT_T: {value: 0, why: no pause before the action}
steps:
  - takeoff: 10
  - velocity: {north: 3}
  - wait: mode == "RTL"
    timeout: 30s
    expect:
      - {id: not-early, eventually: true.home_distance > 30}
  - wait: not armed
expect:
  - {id: stays-near, never: true.home_distance > 55}
  - {id: lands-at-home, metric: landing_offset < 2}
