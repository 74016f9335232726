# The same behaviour as autotest's Copter.ModeFollow_with_FOLLOW_TARGET.
schema: 1
intent: FOLLOW keeps its offset from a target that stands, and matches the speed of one that moves.
requires: {autopilot: ardupilot, vehicle: copter}
home: {lat: -35.36, lon: 149.16, alt: 584}
params: {FOLL_ENABLE: 1, FOLL_SYSID: 255, FOLL_OFS_X: -30, FOLL_OFS_TYPE: 1}
steps:
  - takeoff: 10
  - mode: FOLLOW
  - send:
      message: FOLLOW_TARGET
      fields: {timestamp: clock * 1000, est_capabilities: 11, lat: -35.36e7 + 3593, lon: 149.16e7 + 6609, alt: 594, attitude_q: [1, 0, 0, 0]}
      rate: 2
      for: 60s
    expect: [{id: behind-it, eventually: "hypot(north - 10, east - 60) < 3"}]
  - mode: LOITER
  - set_param: {FOLL_ALT_TYPE: 1}
  - mode: FOLLOW
  - send:
      message: FOLLOW_TARGET
      fields:
        {timestamp: clock * 1000, est_capabilities: 11, alt: 594, vel: [3, 2, 0], attitude_q: [1, 0, 0, 0],
         lat: -35.36e7 + 3 * 89.83 * (clock - 110), lon: 149.16e7 + 6609 + 2 * 110.15 * (clock - 110)}
      for: 60s
    expect: [{id: same-speed, eventually: "hypot(north_speed - 3, east_speed - 2, climb) < 0.3", steady: 2s}]
  - return
