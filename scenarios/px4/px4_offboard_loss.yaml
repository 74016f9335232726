schema: 1
intent: A PX4 copter whose setpoints stop coming lands.
requires: {autopilot: px4, vehicle: copter}
params:
  COM_OBL_RC_ACT: {value: 4, why: land when the setpoints stop}
  COM_RCL_EXCEPT: {value: 7, why: "the sticks share the link, and their failsafe is not under test"}
  COM_FAIL_ACT_T: {value: 0, why: no pause before the action}
steps:
  - takeoff: 10
  - velocity: {north: 2}
  - fault: link_loss
    for: 10s
    expect:
      - {id: lands, eventually: mode == "LAND", within: 4s}
      - {id: stops, eventually: true.groundspeed < 0.5}
  - wait: not armed
expect:
  - {id: soft-landing, metric: touchdown_speed < 1.0}
