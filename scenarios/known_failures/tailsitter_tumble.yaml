# Fails on ArduPlane 4.7-dev. This frame's default tuning does not stabilise it in a hover: it
# reaches its height while spinning at over 2,000 deg/s.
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
