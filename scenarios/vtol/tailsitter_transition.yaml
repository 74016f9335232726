schema: 1
intent: A tailsitter tips onto its wing and back without tumbling.
requires: {vehicle: tailsitter}
steps:
  - takeoff: 50
  - transition: plane
  - hold: 10s
    expect:
      - {id: nose-level, eventually: abs(true.pitch) < 20}
      - {id: has-airspeed, eventually: true.groundspeed > 12}
  - transition: hover
  - land
expect:
  - {id: never-tumbles, metric: peak_rate < 200}
  - {id: soft-landing, metric: touchdown_speed < 1.0}
