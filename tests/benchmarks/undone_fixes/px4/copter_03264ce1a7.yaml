# When offboard setpoints stop and there is no transmitter, the action for a lost transmitter is taken.
requires: {autopilot: px4, vehicle: copter}
allow: [failsafe]
params: {COM_OBL_RC_ACT: 0, NAV_RCL_ACT: 3, COM_RCL_EXCEPT: 7, COM_FAIL_ACT_T: 0}
steps:
  - takeoff: 10
  - transmitter: off
  - velocity: {north: 2}
  - {fault: link_loss, for: 6s, expect: [{eventually: mode == "LAND"}]}
