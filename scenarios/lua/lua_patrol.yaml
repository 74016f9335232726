schema: 1
intent: A Lua script, with a module and parameters of its own, flies a copter around home and back.
requires: {autopilot: ardupilot, vehicle: copter}
lua: [patrol.lua, modules]
params:
  PTRL_RADIUS: 20
steps:
  - takeoff: 10
  - set_param: {PTRL_START: 1}
  - wait: mode == "RTL"
    expect:
      - {id: north, eventually: true.north > 18}
      - {id: east, eventually: true.east > 18}
      - {id: south, eventually: true.north < -18}
      - {id: west, eventually: true.east < -18}
  - wait: not armed
expect:
  - {id: lands-at-home, metric: landing_offset < 2}
