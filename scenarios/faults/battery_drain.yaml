schema: 1
intent: A copter whose battery runs low flies home and lands.
requires: {vehicle: copter, capabilities: battery}
params:
  ardupilot:
    BATT_LOW_VOLT: 10.5
    BATT_FS_LOW_ACT: {value: 2, why: return on a low battery}
  px4:
    CBRK_SUPPLY_CHK: {value: 0, why: the simulator's default turns every battery check off}
    BAT_CRIT_THR: {value: 0.12, why: critical above the 10% that the fault leaves}
    COM_LOW_BAT_ACT: {value: 3, why: return on a critical battery}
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
