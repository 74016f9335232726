schema: 1
intent: A QuadPlane whose pusher stops is caught by its lifting motors before it stalls.
requires: {vehicle: quadplane}
steps:
  - takeoff: 40
  - transition: plane
  - hold: 8s
  - fault: motor_failure
    motor: 3
    for: 25s
    expect:
      - {id: assists, eventually: not cruising}
      - {id: stays-up, always: true.alt > 15}
  - land
expect:
  - {id: never-tumbles, metric: peak_rate < 120}
