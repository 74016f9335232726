schema: 1
intent: A PX4 VTOL that loses its ground station on the wing flies home, and lands there vertically.
requires: {autopilot: px4, vehicle: quadplane}
params:
  NAV_DLL_ACT: {value: 2, why: return when the link is lost}
  COM_DL_LOSS_T: 5
  COM_FAIL_ACT_T: {value: 0, why: no pause before the action}
  COM_RCL_EXCEPT: {value: 2, why: "the sticks share the link, and their failsafe would act first"}
steps:
  - takeoff: 30
  - transition: plane
  - goto: {north: 400}
  - fault: link_loss
    for: 20s
    expect:
      - {id: not-hasty, always: mode == "hold", for: 3s}
      - {id: returns, eventually: mode == "return", within: 8s}
  - wait: not armed
    timeout: 300s
expect:
  - {id: lands-at-home, metric: landing_offset < 3}
  - {id: soft-landing, metric: touchdown_speed < 1.0}
