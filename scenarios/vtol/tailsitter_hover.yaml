schema: 1
intent: A tailsitter climbs, hovers and lands without tumbling.
requires: {vehicle: tailsitter}
steps:
  - takeoff: 15
  - hold: 10s
    expect:
      - {id: holds-place, metric: hold_drift < 3}
      - {id: holds-height, metric: height_error < 2}
  - land
expect:
  # Height alone proves nothing: a tailsitter can gain it while tumbling.
  - {id: never-tumbles, never: true.rate > 120}
  - {id: gyros-agree, metric: peak_rate < 120}
  - {id: nose-stays-up, never: true.alt > 1 and true.pitch < 55}
