schema: 1
intent: A hovering copter whose barometers jump by 5 m moves by little more than that, and lands.
requires: {vehicle: copter}
params:
  ardupilot:
    GND_EFFECT_COMP: {value: 0, why: "it is active in this hover, and lets the estimate fall by only 0.1 m/s"}
steps:
  - takeoff: 20
  - hold: 3s
  - fault: baro_glitch
    by: 5
    for: 20s
    expect:
      - {id: stays-up, always: abs(true.alt - 20) < 8}
    recovery:
      - {id: back-at-height, eventually: abs(true.alt - 20) < 1.5, within: 20s}
  - hold: 20s
  - land
expect:
  - {id: soft-landing, metric: touchdown_speed < 1.0}
