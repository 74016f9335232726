# The same behaviour as autotest's Copter.AuxFunctionsInMission.
schema: 1
intent: A mission item can work an auxiliary function, here the one that selects ALT_HOLD.
requires: {autopilot: ardupilot, vehicle: copter}
steps:
  - mission:
      - takeoff: 10
      - {command: DO_AUX_FUNCTION, params: [70, 2]}
      - delay: 20s
      - return
    wait: false
  - wait: mode == "ALT_HOLD"
  - mode: AUTO
  - wait: not armed
expect:
  - {id: home, metric: last(home_distance) < 10}
