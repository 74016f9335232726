schema: 1
intent: A MAVSDK program flies north, and lands there. It needs `pip install "mavsdk>=4"`.
requires: {vehicle: copter}
inputs: {distance: 10}
steps:
  - program: [python3, survey_mavsdk.py, "{distance}"]
expect:
  - {id: in-the-field, always: true.home_distance < 25}
  - {id: there, metric: abs(last(true.north) - distance) < 2.5}
  - {id: down, metric: last(true.alt) < 0.5}
