# The same behaviour as autotest's Copter.BatteryFailsafe.
schema: 1
intent: Each action of the low and the critical battery failsafe has its documented effect.
requires: {autopilot: ardupilot, vehicle: copter}
allow: [crash]
params: {BATT_LOW_VOLT: 11.5, BATT_CRT_VOLT: 10.1, BATT_FS_LOW_ACT: 0, BATT_FS_CRT_ACT: 0, FS_OPTIONS: 0, SIM_BATT_VOLTAGE: 12.5}
record: [BATTERY_STATUS]
steps:
  - &away
    repeat: 1
    steps: [{takeoff: 50}, {mode: ALT_HOLD}, {sticks: {pitch: 0.6}, for: 10s}]
  - {wait: BATTERY_STATUS.charge_state == MAV_BATTERY_CHARGE_STATE_OK, timeout: 1s}
  - &low
    repeat: 1
    steps: [{set_param: {SIM_BATT_VOLTAGE: 11.4}}, {wait: said("Battery 1 is low")}]
  - {wait: BATTERY_STATUS.charge_state == MAV_BATTERY_CHARGE_STATE_LOW and mode == "ALT_HOLD", steady: 5s, timeout: 6s}
  - &critical
    repeat: 1
    steps: [{set_param: {SIM_BATT_VOLTAGE: 10}}, {wait: said("Battery 1 is critical")}]
  - {wait: BATTERY_STATUS.charge_state == MAV_BATTERY_CHARGE_STATE_CRITICAL and mode == "ALT_HOLD", steady: 5s, timeout: 6s}
  - return
  - &afresh
    repeat: 1
    steps:
      - {wait: not armed, timeout: 300s}
      - set_param: {SIM_BATT_VOLTAGE: 12.5, SIM_GPS1_ENABLE: 1}
      - reboot
  - set_param: {BATT_FS_LOW_ACT: 2, BATT_FS_CRT_ACT: 1}
  - *away
  - *low
  - {wait: mode == "RTL", steady: 10s, timeout: 15s}
  - *critical
  - {wait: mode == "LAND", timeout: 5s}
  - *afresh
  - set_param: {BATT_FS_LOW_ACT: 3, BATT_FS_CRT_ACT: 4}
  - *away
  - *low
  - {wait: mode == "SMART_RTL", timeout: 5s}
  - mode: LOITER
  - hold: 10s
  - *critical
  - {wait: mode == "SMART_RTL", timeout: 5s}
  - *afresh
  - set_param: {FS_OPTIONS: 8}
  - *away
  - mode: LAND
  - *low
  - {wait: mode == "LAND", steady: 5s, timeout: 6s}
  - *afresh
  - set_param: {FS_OPTIONS: 0, BATT_FS_LOW_ACT: 1, BATT_FS_CRT_ACT: 1, FS_THR_ENABLE: 1}
  - takeoff: 100
  - goto: {east: 50}
  - *critical
  - {wait: mode == "LAND", steady: 10s, timeout: 15s}
  - {fault: rc_loss, mechanism: no_pulses, for: 10s, expect: [{always: mode == "LAND"}]}
  - *afresh
  - set_param: {BATT_FS_LOW_ACT: 7}
  - *away
  - mode: LOITER
  - sticks: {roll: 1}
  - wait: groundspeed > 8
  - *low
  - {wait: mode == "BRAKE", timeout: 5s}
  - release
  - land
  - *afresh
  - *away
  - set_param: {SIM_GPS1_ENABLE: 0}
  - hold: 10s
  - *low
  - {wait: mode == "LAND", timeout: 5s}
  - *afresh
  - set_param: {BATT_FS_LOW_ACT: 5}
  - *away
  - *low
  - {wait: not armed, timeout: 5s}
