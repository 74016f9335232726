schema: 1
intent: A copter that loses its ground station waits for the set time, then flies home.
requires: {vehicle: copter}
params:
  ardupilot:
    FS_GCS_ENABLE: {value: 1, why: return when the link is lost}
    FS_GCS_TIMEOUT: 5
  px4:
    NAV_DLL_ACT: {value: 2, why: return when the link is lost}
    COM_DL_LOSS_T: 5
    COM_FAIL_ACT_T: {value: 0, why: no pause before the action}
    COM_RCL_EXCEPT: {value: 2, why: "the sticks share the link, and their failsafe would act first"}
steps:
  - takeoff: 15
  - goto: {north: 50}
  - fault: link_loss
    for: 20s
    expect:
      - {id: not-hasty, always: mode == "hold", for: 3s}
      - {id: returns, eventually: mode == "return", within: 8s}
  - wait: not armed
expect:
  - {id: lands-at-home, metric: landing_offset < 2}
