schema: 1
intent: The roll follows steps of the stick closely, and without ringing.
requires: {autopilot: ardupilot, vehicle: copter}
metrics:
  roll_error: {value: rms(log.ATT.DesRoll - log.ATT.Roll), unit: deg, better: lower}
steps:
  - takeoff: 10
  - mode: ALT_HOLD
  - repeat: [0.6, -0.6, 0.3, -0.3]
    as: push
    steps:
      - {sticks: {roll: push}, for: 1.5s}
  - release: 2s
  - {hold: 2s, expect: [{id: no-ringing, metric: rms(log.RATE.R) < 1}]}
expect:
  - {id: follows, metric: roll_error < 1}
