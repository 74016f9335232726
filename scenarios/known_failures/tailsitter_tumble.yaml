# Fails on ArduPlane 4.7-dev. With its default tuning this frame does not settle in a hover: it swings,
# and on the firmware of 2026 it tips over and dives into the ground.
schema: 1
intent: SITL's plane-tailsitter frame climbs and hovers without tumbling.
requires: {vehicle: tailsitter}
model: plane-tailsitter
steps:
  - takeoff: 15
  - hold: 10s
expect:
  - {id: never-tumbles, never: true.rate > 120}
  - {id: gyros-agree, metric: peak_rate < 120}
  - {id: nose-stays-up, never: true.alt > 1 and true.pitch < 55}
