schema: 1
intent: A Lua script turns a plane back at the distance that its own parameter gives.
requires: {autopilot: ardupilot, vehicle: plane}
lua: [leash.lua]
params:
  LEASH_LENGTH: 700
steps:
  - takeoff: 50
  - mode: CRUISE
  - wait: mode == "RTL"
    expect:
      - {id: not-early, eventually: true.home_distance > 690}
  - wait: home_distance < 150
expect:
  - {id: stays-near, never: true.home_distance > 850}
