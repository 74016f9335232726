schema: 1
intent: A PX4 plane that loses its transmitter under a pilot's hand flies home.
requires: {autopilot: px4, vehicle: plane}
params:
  NAV_RCL_ACT: {value: 2, why: return when the transmitter is lost}
  COM_FAIL_ACT_T: {value: 0, why: no pause before the action}
steps:
  - takeoff: 60
  - mode: position
  - wait: home_distance > 500
  - fault: rc_loss
    for: 60s
    expect:
      - {id: returns, eventually: mode == "return", within: 4s}
      - {id: gets-home, eventually: true.home_distance < 150}
      - {id: keeps-height, always: true.alt > 45}
