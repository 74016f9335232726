schema: 1
intent: A rover that is driven through its fence returns.
requires: {vehicle: rover}
params:
  FENCE_ENABLE: 1
  FENCE_TYPE: {value: 2, why: a circle round home}
  FENCE_RADIUS: 40
  FENCE_ACTION: {value: 1, why: return}
steps:
  - mode: MANUAL
  - arm
  - sticks: {throttle: 0.3}
  - wait: mode == "return"
    expect:
      - {id: not-early, eventually: true.home_distance > 39}
  - release
  - wait: home_distance < 3 and groundspeed < 0.2
expect:
  - {id: stays-near, never: true.home_distance > 60}
