schema: 1
intent: A plane that loses its transmitter circles first, then flies home.
requires: {vehicle: plane}
params:
  FS_SHORT_ACTN: {value: 1, why: circle at once}
  FS_LONG_ACTN: {value: 1, why: then return}
  FS_LONG_TIMEOUT: 5
steps:
  - takeoff: 60
  - mode: CRUISE
  - wait: home_distance > 600
  - fault: rc_loss
    for: 60s
    expect:
      - {id: circles, eventually: mode == "CIRCLE", within: 3s}
      - {id: returns, eventually: mode == "RTL", within: 8s}
      - {id: gets-home, eventually: true.home_distance < 150}
      - {id: keeps-height, always: true.alt > 45}
