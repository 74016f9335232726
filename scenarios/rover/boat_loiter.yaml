schema: 1
intent: A boat keeps its station against the tide.
requires: {vehicle: rover}
model: motorboat
params:
  SIM_TIDE_SPEED: {value: 0.5, why: a current that carries the boat off in HOLD}
steps:
  - do: rover_start
  - goto: {north: 30, radius: 3}
  - mode: LOITER
  - hold: 60s
    expect:
      - {id: keeps-station, metric: hold_drift < 3 * param("LOIT_RADIUS")}
  - mode: HOLD
  - hold: 60s
    expect:
      - {id: the-tide-is-real, metric: hold_drift > 10}
