schema: 1
intent: A rover whose battery runs low drives home.
requires: {vehicle: rover}
params:
  BATT_LOW_VOLT: 10.5
  BATT_FS_LOW_ACT: {value: 1, why: return on a low battery}
steps:
  - do: rover_start
  - goto: {north: 50}
  - fault: battery_drain
    background: true
    expect:
      - {id: returns, eventually: mode == "return", within: 20s}
  - wait: home_distance < 3 and groundspeed < 0.2
expect:
  - {id: ends-at-home, metric: final_offset < 3}
