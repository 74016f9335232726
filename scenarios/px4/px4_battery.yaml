schema: 1
intent: A PX4 copter whose battery runs low flies home and lands.
requires: {autopilot: px4, vehicle: copter}
params:
  BAT_CRIT_THR: {value: 0.12, why: critical above the 10% that the fault leaves}
  COM_LOW_BAT_ACT: {value: 3, why: return on a critical battery}
steps:
  - takeoff: 15
  # SIH has no power module, so it arms only with this breaker open, which hides the battery too.
  - set_param: {CBRK_SUPPLY_CHK: 0}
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
