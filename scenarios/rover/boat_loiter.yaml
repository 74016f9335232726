schema: 1
intent: A boat keeps its station against the tide.
requires: {vehicle: rover}
model: motorboat
params:
  SIM_TIDE_SPEED: {value: 0.5, why: left alone it would drift 30 m in a minute}
steps:
  - do: rover_start
  - goto: {north: 30, radius: 3}
  - mode: LOITER
  - hold: 60s
    expect:
      - {id: keeps-station, metric: hold_drift < 3 * param("LOIT_RADIUS")}
  - mode: HOLD
  - hold: 30s
    expect:
      - {id: the-tide-is-real, metric: hold_drift > 10}
