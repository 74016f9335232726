schema: 1
intent: A PX4 plane that loses its ground station waits for the set time, then flies home.
requires: {autopilot: px4, vehicle: plane}
params:
  NAV_DLL_ACT: {value: 2, why: return when the link is lost}
  COM_DL_LOSS_T: 5
  COM_FAIL_ACT_T: {value: 0, why: no pause before the action}
  COM_RCL_EXCEPT: {value: 2, why: "the sticks share the link, and their failsafe would act first"}
steps:
  - takeoff: 60
  - goto: {north: 600}
  - fault: link_loss
    for: 70s
    expect:
      - {id: not-hasty, always: mode == "hold", for: 3s}
      - {id: returns, eventually: mode == "return", within: 8s}
      - {id: gets-home, eventually: true.home_distance < 150}
      - {id: keeps-height, always: true.alt > 45}
