schema: 1
question: How much time does a faster final descent save, and how much harder is the touchdown?
scenario: hover
model: quad
runs: 5
preset: realistic
arms:
  usual: {params: {LAND_SPEED: 50}}
  brisk: {params: {LAND_SPEED: 80}}
compare:
  baseline: usual
  metrics: [land-1.duration, touchdown_speed, landing_offset]
expect:
  - {id: saves-time, arm: brisk, of: land-1.duration, stat: difference, at_most: -3}
  - {id: still-soft, arm: brisk, of: touchdown_speed, stat: max, at_most: 1.0}
  - {id: always-lands, arm: brisk, of: pass_rate, at_least: 1}
limits:
  simulation_assumptions:
    - The ground is flat and stops the aircraft at once.
  model_limitations:
    - The frame has no landing gear that could flex or bounce.
  unverified_effects:
    - Ground effect, and its error on the barometer.
  out_of_scope:
    - Slopes, moving decks, and wind above 4 m/s.
