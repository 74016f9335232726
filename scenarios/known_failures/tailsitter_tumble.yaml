# Fails on ArduPlane 4.7-dev. With its default tuning this frame does not settle in a hover: it holds
# its height while swinging at up to 170 deg/s, with its nose as much as 36 degrees from vertical.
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
