# The same behaviour as autotest's Copter.ThrowDoubleDrop.
schema: 1
intent: A copter that is dropped in THROW catches itself, and the second time goes on to its mission.
requires: {autopilot: ardupilot, vehicle: copter}
params: {SIM_SHOVE_Z: -11, THROW_TYPE: 1, MOT_SPOOL_TIME: 2}
steps:
  - &drop
    repeat: 1
    steps:
      - mode: THROW
      - arm
      - send: {message: PARAM_SET, fields: {param_id: SIM_SHOVE_TIME, param_value: 30000}}
      - wait: alt > 100
      - wait: >
          said("throw detected") and said("uprighting") and said("uprighted - controlling height")
          and said("height achieved")
  - wait: groundspeed < 0.3 and abs(climb) < 0.3
  - mode: ALT_HOLD
  - sticks: {throttle: -1}
  - {wait: not armed, timeout: 400s}
  - release
  - mission:
      - takeoff: 20
      - waypoint: {north: 20, east: 20}
      - waypoint: {east: -20}
      - waypoint: {north: -20}
      - waypoint: {east: 20}
      - return
    run: false
  - set_param: {THROW_NEXTMODE: 3}
  - *drop
  - wait: mode == "AUTO"
  - {wait: not armed, timeout: 400s}
