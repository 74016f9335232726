schema: 1
intent: A copter whose battery runs low flies home and lands.
requires: {autopilot: ardupilot, vehicle: copter, capabilities: battery}
params:
  BATT_LOW_VOLT: 10.5
  BATT_FS_LOW_ACT: {value: 2, why: return on a low battery}
steps:
  - takeoff: 15
  - goto: {north: 40}
  - fault: battery_drain
    to: 10
    background: true
    expect:
      - {id: returns, eventually: mode == "return", within: 20s}
  - wait: not armed
    timeout: 180s
expect:
  - {id: lands-at-home, metric: landing_offset < 2}
  - {id: soft-landing, metric: touchdown_speed < 1.0}
