# The pilot can take over by a change of mode when a failsafe descends because it cannot return.
requires: {autopilot: px4, vehicle: copter}
allow: [failsafe]
params: {COM_LOW_BAT_ACT: 3, COM_FAIL_ACT_T: 0}
steps:
  - takeoff: 30
  - mode: ALTCTL
  - {fault: gps_loss, background: true}
  - hold: 12s
  - {fault: battery_drain, to: 6, background: true}
  - wait: mode != "ALTCTL"
  - {mode: ALTCTL, timeout: 3s}
  - {hold: 3s, expect: [{always: mode == "ALTCTL"}]}
