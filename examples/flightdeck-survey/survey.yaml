schema: 1
intent: A copter finishes its survey although a cell of its battery dies.
requires: {autopilot: ardupilot, vehicle: copter}
params:
  BATT_LOW_VOLT: {value: 10, why: five of six cells are enough}
steps:
  - takeoff: 5
  - {fault: dead_cell, cells: 6, background: true}
  - sweep: 2
    expect:
      - {id: no-detours, metric: abs(path_length - 45) < 3}
  - land
