# The same behaviour as autotest's Copter.IE24.
schema: 1
intent: A fuel cell's two batteries run down, and its faults and an empty tank set off their failsafes.
requires: {autopilot: ardupilot, vehicle: copter}
matrix: {SIM_IE24_ENABLE: [1, 2]}
simulator: {devices: {serial5: ie24}}
params: {SERIAL5_PROTOCOL: 30, SERIAL5_BAUD: 115, GEN_TYPE: 2, BATT2_MONITOR: 18, BATT3_MONITOR: 17}
record: [BATTERY_STATUS]
steps:
  - wait: BATTERY_STATUS[1].charge_state == MAV_BATTERY_CHARGE_STATE_OK and BATTERY_STATUS[2].charge_state == MAV_BATTERY_CHARGE_STATE_OK
  - hold: 30s
    expect:
      - {id: full, metric: "first(BATTERY_STATUS[2].battery_remaining) >= 90 and first(BATTERY_STATUS[1].battery_remaining) > 90"}
      - {id: discharges, metric: "min(BATTERY_STATUS[2].battery_remaining) <= first(BATTERY_STATUS[2].battery_remaining) - 1"}
      - {id: burns, metric: "min(BATTERY_STATUS[1].battery_remaining) <= first(BATTERY_STATUS[1].battery_remaining) - 2"}
  - arm
  - disarm
  - set_param: {SIM_IE24_STATE: 8}
  - {wait: said("Status not running"), timeout: 40s}
  - {arm: , refused: Status not running}
  - set_param: {SIM_IE24_STATE: 2, DISARM_DELAY: 0}
  - hold: 3s
  - arm
  - set_param: {SIM_IE24_ERROR: 30}
  - {wait: not armed, timeout: 2s}
  - set_param: {SIM_IE24_ERROR: 0, DISARM_DELAY: 10}
  - reboot
  - set_param: {BATT2_CAPACITY: 100, BATT2_LOW_MAH: "BATTERY_STATUS[1].battery_remaining - 5", BATT2_FS_LOW_ACT: 1}
  - mode: GUIDED
  - arm
  - {command: NAV_TAKEOFF, params: [0, 0, 0, 0, 0, 0, 30]}
  - wait: mode == "LAND"
  - wait: not armed
