schema: 1
intent: A copter takes a command over a link that loses half its packets, and does not fail safe.
requires: {vehicle: copter}
params:
  ardupilot:
    FS_GCS_ENABLE: {value: 1, why: a lost link would show as a return}
  px4:
    NAV_DLL_ACT: {value: 2, why: a lost link would show as a return}
steps:
  - takeoff: 10
  - fault: link_degradation
    loss: 0.5
    delay: 0.4s
    for: 25s
    background: true
    expect:
      - {id: no-failsafe, never: mode == "return"}
      - {id: obeys, eventually: true.north > 28}
  - goto: {north: 30}
  - hold: 15s
  - land
