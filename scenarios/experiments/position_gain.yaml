schema: 1
question: Does a copter still hold its place in a wind, and at what tilt, when its velocity gain is halved?
scenario: wind_hold
model: quad
runs: 5
vary: {wind: 5..8, gusts: 0.5..1.5}
arms:
  stock: {params: {PSC_VELXY_P: 2}}
  soft: {params: {PSC_VELXY_P: 1}}
compare:
  baseline: stock
  metrics: [max_tilt, landing_offset, attitude_error_rms, peak_rate]
expect:
  - {id: stock-holds, arm: stock, of: pass_rate, at_least: 1}
  - {id: soft-stays-upright, arm: soft, of: max_tilt, stat: max, at_most: 35}
limits:
  simulation_assumptions:
    - The wind is the same at every height, and its gusts are filtered noise.
  model_limitations:
    - Drag is that of SITL's generic 3 kg frame.
  unverified_effects:
    - The error that airflow causes in a real barometer.
  out_of_scope:
    - Taking off and landing in the wind.
