schema: 1
intent: A copter that loses its transmitter under a pilot's hand flies home.
requires: {vehicle: copter}
params:
  ardupilot:
    FS_THR_ENABLE: {value: 1, why: return when the transmitter is lost}
  px4:
    NAV_RCL_ACT: {value: 2, why: return when the transmitter is lost}
    COM_FAIL_ACT_T: {value: 0, why: no pause before the action}
steps:
  - takeoff: 15
  - goto: {north: 40}
  - mode: position
  - hold: 3s
  - fault: rc_loss
    for: 15s
    expect:
      - {id: returns, eventually: mode == "return", within: 4s}
      - {id: does-not-sink, always: true.alt > 12, for: 4s}
  - wait: not armed
expect:
  - {id: lands-at-home, metric: landing_offset < 2}
