schema: 1
intent: A rover that loses its transmitter under a driver's hand stops.
requires: {vehicle: rover}
params:
  FS_THR_VALUE: {value: 975, why: above the pulse that a lost receiver gives}
  FS_ACTION: {value: 2, why: hold}
steps:
  - do: rover_start
  - goto: {north: 50}
  - mode: STEERING
  - sticks: {throttle: 0.3}
  - wait: groundspeed > 2
  - fault: rc_loss
    for: 15s
    expect:
      - {id: holds, eventually: mode == "HOLD", within: 4s}
      - {id: stops, eventually: true.groundspeed < 0.1}
